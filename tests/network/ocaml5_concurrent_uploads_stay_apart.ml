(* Two block-wise uploads to one resource at once each arrive whole (RFC 7959, 2.5; RFC 9175, 3). *)
open Riot
let stored = ref [] and answers = ref []
let () =
  let put (r : Coap.request) =
    stored := Printf.sprintf "%d bytes, %c to %c" (String.length r.payload) r.payload.[0] r.payload.[299] :: !stored;
    Coap.reply `Changed in
  ignore (Coap.serve [ Coap.resource "/log" ~post:put ]);
  let send c = Fiber.spawn (fun () ->
    match Coap.request ~port:Wire.port ~payload:(String.make 300 c) `Post Ipv6.loopback "/log" with
    | Ok r -> answers := Printf.sprintf "%c: %s" c (Coap.string_of_status r.status) :: !answers
    | Error _ -> print_endline "error") in
  List.iter Fiber.join (List.map send ['a'; 'b']);
  List.iter print_endline (List.sort compare !stored @ List.sort compare !answers); exit 0
