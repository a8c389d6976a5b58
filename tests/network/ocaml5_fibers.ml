open Riot

let () =
  Udp.with_ (fun socket ->
      let listen name () = Printf.printf "%s got %s\n" name (snd (Result.get_ok (Udp.receive socket))) in
      let fibers = [ Fiber.spawn (listen "first"); Fiber.spawn (listen "second") ] in
      assert (Fiber.with_timeout ~ms:50 (fun () -> Udp.receive socket) = Error `Timeout);
      let to_ = { Wire.server with port = Udp.port socket } in
      List.iter (Wire.send_bytes ~to_) [ "a"; "b" ];
      List.iter Fiber.join fibers)

(* More requests at once than the message layer has room for, after some that were given up. *)
let () =
  let echo (request : Coap.request) = Coap.content request.payload in
  let server = Coap.serve [ Coap.resource "/" ~post:echo ] in
  for _ = 1 to 10 do
    let unanswered () = Coap.request ~port:(Udp.port Wire.socket) `Get Ipv6.loopback "/" in
    assert (Fiber.with_timeout ~ms:10 unanswered = Error `Timeout)
  done;
  let answered = ref 0 in
  let client n () =
    let payload = String.make 200 (Char.chr n) in
    match Coap.request ~timeout_ms:1500 ~port:Wire.port ~payload `Post Ipv6.loopback "/" with
    | Ok { body; _ } when body = payload -> incr answered
    | result -> Wire.show_result "wrong" result
  in
  List.iter Fiber.join (List.init 10 (fun n -> Fiber.spawn (client n)));
  Printf.printf "%d answered\n" !answered;
  Event.cancel server
