(* A server and a client that never wait, and long strings from two writers at once. *)

open Riot
open Pair

let pattern length seed = String.init length (fun n -> Char.chr ((seed + (n * n / 7)) land 255))

let () =
  let listener = Tcp.listen () and is_over = ref false in
  let port = Tcp.port listener in
  let echo t () =
    match read t with
    | Ok "" | Error _ -> Tcp.close t; is_over := true
    | Ok text -> ok (Tcp.write t (String.uppercase_ascii text))
  in
  ignore (Tcp.on_accept listener (fun t -> ignore (Tcp.on_readable t (echo t))));
  Event.cancel (Tcp.connect_then "::1" ~port (fun _ -> print_endline "not cancelled"));
  let talk t =
    ok (Tcp.write t "quiet");
    ignore (Tcp.on_readable t (fun () -> hear "echo" t; Tcp.close t))
  in
  ignore (Tcp.connect_then "localhost" ~port (fun result -> talk (ok result)));
  print_endline "connecting";
  while not !is_over do Timer.sleep_ms 5 done;
  Tcp.stop listener;
  ignore (Tcp.connect_then "::1" ~port (fun result -> tell "stopped" result; is_over := false));
  while !is_over do Timer.sleep_ms 5 done

(* The handler writes while the top level is in the middle of its string. *)
let () =
  let client, server = make () and heard = Buffer.create 16 and buffer = Bytes.create 1000 in
  let filler = ref (clog client) and long = pattern 6000 1 and short = pattern 300 2 in
  let take () =
    let length = ok (Tcp.read server buffer ~pos:0 ~len:1000) in
    let skipped = min length !filler in
    filler := !filler - skipped;
    Buffer.add_subbytes heard buffer skipped (length - skipped);
    length
  in
  let interject () =
    let pos = ref 0 in
    while !pos < 300 do
      pos := !pos + ok (Tcp.write_some client short ~pos:!pos ~len:(300 - !pos));
      if Tcp.is_readable server then ignore (take ()) else Timer.sleep_ms 1
    done
  in
  let go_on () = if take () = 0 then Tcp.close server in
  ignore (Timer.after ~ms:20 (fun () -> interject (); ignore (Tcp.on_readable server go_on)));
  tell "long" (Tcp.write client long);
  Tcp.close client;
  while Buffer.length heard < 6300 do Timer.sleep_ms 5 done;
  Printf.printf "unmixed: %b\n" (Buffer.contents heard = long ^ short)
