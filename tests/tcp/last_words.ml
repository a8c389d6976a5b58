(* The radio stays on for what was written just before a sleep, but not for ever. Each time, the
   script has taken the network away when the program writes. *)

open Riot
open Pair

let is_radio_on () =
  Udp.with_ @@ fun socket ->
  ignore (Udp.send socket { address = Ipv6.loopback; port = Udp.port socket } "ping");
  Result.is_ok (Udp.receive ~timeout_ms:1000 socket)

let report what ~at_s sleep =
  let client, server = make () in
  Timer.sleep_ms ((at_s * 1000) - Int64.to_int (Timer.now_ms ()));
  ok (Tcp.write client "reading");
  Tcp.close client;
  let look () =
    Printf.printf "%s: delivered %b, radio %b\n" what (Tcp.is_readable server) (is_radio_on ())
  in
  sleep look;
  Tcp.close server

let at_top_level look =
  ignore (Timer.after ~ms:30_000 look);
  Power.sleep_s 60

let in_a_handler look =
  ignore (Timer.after ~ms:0 (fun () -> Power.set_radio false));
  Timer.sleep_s 30;
  look ();
  Power.set_radio true

let briefly look =
  Power.sleep_ms 100;
  Timer.sleep_s 30;
  look ()

let () =
  report "away for 2 s" ~at_s:100 at_top_level;
  report "away for 10 s" ~at_s:200 at_top_level;
  report "in a handler" ~at_s:300 in_a_handler;
  report "after a short sleep" ~at_s:400 briefly
