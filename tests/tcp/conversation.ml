(* Bytes, the end, time-outs and limits, between two ends on the node. *)

open Riot
open Pair

let () =
  let client, server = make () in
  print_endline (Ip.to_string (Tcp.peer server).address);
  hear "silence" server ~timeout_ms:20;
  tell "write" (Tcp.write client "hello");
  hear "server" server;
  tell "write" (Tcp.write server "");
  tell "write" (Tcp.write server "last words");
  Tcp.close server;
  hear "client" client;
  hear "end" client;
  hear "end again" client;
  Check.refused (fun () -> Tcp.read client (Bytes.create 4) ~pos:2 ~len:3);
  Check.refused (fun () -> Tcp.write_some client "abc" ~pos:(-1) ~len:1);
  Tcp.close client;
  Tcp.close client;
  Check.refused (fun () -> Tcp.write client "late")

let () =
  let client, server = make () in
  ok (Tcp.write client "never read");
  while not (Tcp.is_readable server) do Timer.sleep_ms 1 done;
  Tcp.close server;
  hear "closed unread" client;
  tell "write" (Tcp.write client "more");
  Tcp.close client

let () =
  let one = Tcp.listen () in
  let port = Tcp.port one in
  Check.refused (fun () -> Tcp.listen ~port ());
  Check.refused (fun () -> Tcp.listen ~port:65536 ());
  let other = Tcp.listen () in
  Check.refused Tcp.listen;
  tell "nobody comes" (Tcp.accept ~timeout_ms:20 one);
  List.iter Tcp.stop [ one; other ];
  Check.refused (fun () -> Tcp.accept one);
  (* None of these may keep a connection. *)
  for _ = 1 to 5 do tell "stopped" (Tcp.connect "localhost" ~port) done;
  Check.refused (fun () -> Tcp.connect "::1" ~port:(-1));
  List.iter
    (fun host -> tell host (Tcp.connect host ~port:1))
    [ "::"; "0.0.0.0"; "ff02::1"; "224.0.0.1"; "fe80::1%99"; "no name" ]

let () =
  let a, b = make () and c, d = make () in
  tell "a fifth" (Tcp.connect "::1" ~port:1);
  List.iter Tcp.close [ a; b; c; d ];
  for _ = 1 to 20 do
    let client, server = make () in
    Tcp.close client;
    assert (read server = Ok "");
    Tcp.close server
  done;
  print_endline "twenty more"
