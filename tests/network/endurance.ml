(* Requests of every kind, from ever new tokens, and many transfers that are never finished. *)

open Riot
open Wire

let text = String.make 600 'x'
let get _ = Coap.content text
let serving = Coap.serve [ Coap.resource "/" ~observable:true ~get ~post:(fun _ -> Coap.reply `Valid) ]

let live_after rounds =
  for n = 1 to rounds do
    let token = string_of_int (10_000 + (n mod 1000)) in
    let query = (15, token) in
    List.iter
      (fun m ->
        send m;
        while (Option.get (receive ())).kind <> "ACK" do () done)
      [ message ~id:1 ~token 1 [ (6, ""); query ];
        message ~id:2 ~token ~payload:"sixteen letters." 2 [ query; (27, block ~more:true 0) ];
        message ~id:3 ~token 4 [ (11, token) ] ]
  done;
  Gc.full_major ();
  (Gc.stat ()).live_words

let () =
  let early = live_after 100 in
  let growth = live_after 3000 - early in
  (* A notification may be in flight at either time. A leak would be thousands of words. *)
  if growth < 200 then print_endline "steady" else Printf.printf "grew by %d words\n" growth;
  Event.cancel serving
