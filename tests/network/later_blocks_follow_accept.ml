(* A later block of a response is in the format that its own request accepts (RFC 7252, 5.10.4). *)
open Riot
let socket = Udp.bind ()
let send datagram = ignore (Udp.send socket { address = Ipv6.loopback; port = Wire.port } datagram)
let answer () = snd (Result.get_ok (Udp.receive ~timeout_ms:60_000 socket))
let code d = Printf.sprintf "%d.%02d" (Char.code d.[1] lsr 5) (Char.code d.[1] land 31)
let get (r : Coap.request) =
  if r.accept = Some `Json then Coap.content ~format:`Json (String.make 600 'j') else Coap.content (String.make 600 't')
let ask id options =
  send ("\x40\x01\x00" ^ id ^ "\xb1d" ^ options);
  let d = answer () in Printf.printf "%s %c\n" (code d) d.[String.length d - 1]
let () =
  ignore (Coap.serve [ Coap.resource "/d" ~get ]);
  ask "1" "\x60";           (* text, block 0 *)
  ask "2" "\x61\x32";       (* JSON, block 0 *)
  ask "3" "\x60\x61\x14";   (* text, block 1 *)
  exit 0
