(* A slow GET handler runs once for a request, however often the client repeats it meanwhile. *)
open Riot
let runs = ref 0
let () =
  let get _ = incr runs; Timer.sleep_ms 7000; Coap.content "21.5" in
  ignore (Coap.serve [ Coap.resource "/measure" ~get ]);
  ignore (Coap.request ~port:Wire.port `Get Ipv6.loopback "/measure");
  Timer.sleep_ms 60_000;
  Printf.printf "%d measurement\n" !runs; exit 0
