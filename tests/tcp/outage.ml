(* The script takes the network away from 10 s to 20 s. *)

open Riot
open Pair

let seconds () = Printf.printf "at %Ld s, " (Int64.div (Timer.now_ms ()) 1000L)

let () =
  let client, server = make ~host:"127.0.0.1" () and listener = Tcp.listen () and socket = Udp.bind () in
  let port = Tcp.port listener and ticks = ref 0 in
  let self = { Ip.address = Ip.of_string "127.0.0.1"; port = Udp.port socket } in
  print_endline (Ip.to_string (Tcp.peer server).address);
  Timer.sleep_ms 11_000;
  let ticker = Timer.every ~ms:300 (fun () -> incr ticks) in
  tell "write" (Tcp.write client "delayed");
  Tcp.close client;
  ignore (Udp.send socket self "lost");
  tell "connect" (Tcp.connect ~timeout_ms:2000 "::1" ~port);
  seconds (); Printf.printf "%d ticks\n" !ticks;
  Event.cancel ticker;
  hear "read" server ~timeout_ms:2000;
  let late = Tcp.connect "::1" ~port in
  seconds (); tell "connect" late;
  hear "read" server;
  hear "end" server;
  ignore (Udp.send socket self "found");
  let sender, text = ok (Udp.receive socket) in
  Printf.printf "%s %b\n" text (sender = self)
