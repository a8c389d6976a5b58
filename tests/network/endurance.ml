(* Requests of every kind, from ever new tokens, and many transfers that are never finished. *)

open Riot
open Wire

let text = String.make 600 'x'
let get _ = Coap.content text
let serving = Coap.serve [ Coap.resource "/" ~observable:true ~get ~post:(fun _ -> Coap.reply `Valid) ]

let live () =
  Gc.full_major ();
  (Gc.stat ()).live_words

(* The live words at once, and when the observers, which never acknowledge, have been given up. *)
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
  let busy = live () in
  Coap.notify "/";
  Timer.sleep_s 100;
  while Option.is_some (receive ()) do () done;
  (busy, live ())

let () =
  let busy, quiet = live_after 100 in
  let later_busy, later_quiet = live_after 3000 in
  (* A notification may be in flight at only one of the two times. *)
  assert (later_busy - busy < 200);
  Printf.printf "grew by %d words\n" (later_quiet - quiet);
  Event.cancel serving
