(* A confirmable response that arrives twice gets the same acknowledgement twice (RFC 7252, 4.5). *)
open Riot
let socket = Udp.bind ()
let kind d = [| "CON"; "NON"; "ACK"; "RST" |].((Char.code d.[0] lsr 4) land 3)
let send peer d = ignore (Udp.send socket peer d)
let () =
  let late = ref None in
  ignore (Udp.on_receive socket (fun peer d ->
    if d.[1] = '\000' then print_endline (kind d)
    else begin
      let response = "\x48\x45\x77\x77" ^ String.sub d 4 8 ^ "\xffok" in
      send peer ("\x60\x00" ^ String.sub d 2 2); send peer response; late := Some (peer, response)
    end));
  ignore (Coap.request ~port:(Udp.port socket) `Get Ipv6.loopback "/x");
  Timer.sleep_ms 2500;
  Option.iter (fun (peer, response) -> send peer response) !late;
  Timer.sleep_ms 500; exit 0
