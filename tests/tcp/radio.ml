(* While the radio is off, datagrams are lost and connections rest. A lone node can found a mesh. *)

open Riot
open Pair

let () =
  let client, server = make () and socket = Udp.bind () in
  let send text = ignore (Udp.send socket { address = Ipv6.loopback; port = Udp.port socket } text) in
  Power.set_radio false;
  send "lost";
  ok (Tcp.write client "kept");
  Power.sleep_s 60;
  hear "off" server ~timeout_ms:1000;
  Power.set_radio true;
  hear "on" server;
  ignore (Timer.after ~ms:10 (fun () -> send "lost in sleep"));
  Power.sleep_ms 100;
  send "heard";
  print_endline (snd (ok (Udp.receive socket)))

let () =
  Check.refused (Rpl.start_node ~interface:2);
  Rpl.start_node ();
  tell "mesh" (Rpl.await ~timeout_ms:1000 ());
  let found text = Check.refused (fun () -> Rpl.start_root (Ipv6.of_string text)) in
  List.iter found [ "fe80::1"; "::1"; "ff02::1"; "fd00::1"; "2001:db8::1" ];
  Printf.printf "%s %d\n" (Ipv6.to_string (ok (Rpl.await ()))) (Option.get (Rpl.rank ()))
