(* A handler that fills the arena and keeps it does not end the server. *)
open Riot
open Wire

let hoard = ref []
let spare = ref Bytes.empty

(* Reading it keeps the optimiser from dropping it. *)
let () = at_exit (fun () -> if Bytes.length !spare > 0 then exit 1)
let calls = ref 0
let rec fill () = hoard := 0 :: !hoard; fill ()
let changed = Coap.reply `Changed
let quietly _ = incr calls; try fill () with Out_of_memory | Stack_overflow -> changed
let free _ = assert (List.length !hoard > 1000); hoard := []; Coap.reply `Deleted
let get _ = Coap.content (string_of_int !calls)
let serving = Coap.serve [ Coap.resource "/" ~post:(fun _ -> fill ()) ~put:quietly ~delete:free ~get ]

(* This end shares the arena, so it prepares its requests, and reads the answers once there is room. *)
let series what requests =
  let datagrams = List.map encode requests in
  List.iter (fun datagram -> send_bytes datagram; Timer.sleep_ms 10) datagrams;
  hoard := [];
  List.iter (fun _ -> show what (receive ())) requests

let () =
  series "raises" [ message 2 []; message 1 []; message 4 []; message 1 [] ];
  let put = message 3 [] in
  series "returns" [ put; put; message 1 []; message 4 [] ];
  let large = encode (message ~payload:(String.make 1100 'x') 1 []) in
  spare := Bytes.create 600;
  send_bytes large;
  ignore (quietly ());
  spare := Bytes.empty;
  Timer.sleep_ms 10;
  hoard := [];
  show "no room for the request" (receive ());
  ask "afterwards" (message 1 []);
  Event.cancel serving
