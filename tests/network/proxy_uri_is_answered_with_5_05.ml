(* A server that is no proxy answers a request with Proxy-Uri with 5.05 (RFC 7252, 5.10.2). *)
open Riot
let socket = Udp.bind ()
let send datagram = ignore (Udp.send socket { address = Ipv6.loopback; port = Wire.port } datagram)
let answer () = snd (Result.get_ok (Udp.receive ~timeout_ms:60_000 socket))
let code d = Printf.sprintf "%d.%02d" (Char.code d.[1] lsr 5) (Char.code d.[1] land 31)
let () =
  ignore (Coap.serve []);
  send "\x40\x01\x00\x01\xdd\x16\x01coap://[::1]/a"; print_endline (code (answer ())); exit 0
