(* Requests to a multicast group (RFC 7252, sections 8.2 and 11.3). *)
open Riot
open Wire

let group = { server with address = Ipv6.of_string "ff02::1" }
let changes = ref 0
let change _ = incr changes; Coap.reply `Changed
let resource = Coap.resource ~get:(fun _ -> Coap.content "on") ~put:change ~post:change ~delete:change
let serving = Coap.serve [ resource "/own"; resource "/all" ~multicast:true ]
let to_group ?(kind = "NON") ?id code path = send ~to_:group (message ~kind ?id code [ (11, path) ])

let ask what ?kind ?id code path =
  to_group ?kind ?id code path;
  show what (receive ~timeout_ms:5000 ());
  Printf.printf "  %d changes\n" !changes

let () =
  List.iter (fun code -> ask "not asked for" code "own") [ 2; 3; 4 ];
  ask "reading" 1 "own";
  ask "asked for" ~id:1000 3 "all";
  ask "repeated" ~id:1000 3 "all";
  ask "confirmable" ~kind:"CON" 3 "all";
  let delay _ =
    let since = Timer.now_ms () in
    to_group 1 "own";
    ignore (Option.get (receive ~timeout_ms:5000 ()));
    Int64.to_int (Int64.sub (Timer.now_ms ()) since)
  in
  let seconds = List.sort_uniq compare (List.init 60 (fun n -> (delay n - 1) / 1000)) in
  print_endline ("answered in second " ^ String.concat ", " (List.map string_of_int seconds));
  for _ = 1 to 2 do
    for _ = 1 to 5 do to_group 3 "all" done;
    Timer.sleep_ms 1
  done;
  let rec answers () = match receive ~timeout_ms:5000 () with Some _ -> 1 + answers () | None -> 0 in
  Printf.printf "%d changes, %d answers\n" !changes (answers ());
  show_dropped ();
  Printf.printf "ignored %d\n" (Coap.ignored ());
  Event.cancel serving
