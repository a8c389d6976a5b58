(* A response that comes 98 s after the empty acknowledgement, within timeout_ms, is delivered. *)
open Riot
let socket = Udp.bind ()
let () = ignore (Udp.on_receive socket (fun peer d ->
  let send d = ignore (Udp.send socket peer d) in
  if d.[1] <> '\000' then begin
    send ("\x60\x00" ^ String.sub d 2 2);
    ignore (Timer.after ~ms:98000 (fun () -> send ("\x48\x45\x77\x77" ^ String.sub d 4 8 ^ "\xffdone")))
  end))
let () =
  (match Coap.request ~port:(Udp.port socket) ~timeout_ms:103_000 `Get Ipv6.loopback "/job" with
   | Ok r -> print_endline r.body | Error `Timeout -> print_endline "time-out" | Error _ -> print_endline "error");
  exit 0
