(* Fibers wait side by side, and one that is cancelled keeps nothing. *)

open Riot
open Pair

let () =
  let client, server = make () in
  let reader = Fiber.spawn (fun () -> hear "fiber" server; hear "not cancelled" server) in
  ok (Tcp.write client "one");
  Timer.sleep_ms 10;
  while Tcp.is_readable server do Timer.sleep_ms 10 done;
  Fiber.cancel reader;
  ok (Tcp.write client "two");
  hear "top level" server;
  ignore (Fiber.spawn (fun () -> Check.refused (fun () -> read server)));
  Timer.sleep_ms 10;
  List.iter Tcp.close [ server; client ];
  Timer.sleep_ms 10

(* The script has taken the network away by now, so nothing answers. *)
let () =
  while Timer.now_ms () < 60_000L do Timer.sleep_ms 1000 done;
  Dns.set_servers [ { address = Ipv6.loopback; port = 9 } ];
  for _ = 1 to 6 do
    let attempt host = Fiber.spawn (fun () -> tell "not cancelled" (Tcp.connect host ~port:9)) in
    let attempts = [ attempt "::1"; attempt "node.test" ] in
    Timer.sleep_ms 10;
    List.iter Fiber.cancel attempts;
    Timer.sleep_ms 10
  done;
  tell "address" (Tcp.connect "::1" ~port:9);
  tell "name" (Tcp.connect "node.test" ~port:9)
