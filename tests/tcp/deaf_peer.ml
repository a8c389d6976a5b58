(* A peer that does not read. *)

open Riot
open Pair

let () =
  let client, server = make () in
  ignore (clog client);
  Printf.printf "writable: %b\n" (Tcp.is_writable client);
  tell "nothing taken" (Tcp.write ~timeout_ms:20 client "whole");
  Printf.printf "still open: %b\n" (not (Tcp.is_readable client));
  let before = Timer.now_ms () in
  Tcp.close client;
  Printf.printf "closed at once: %b\n" (Int64.sub (Timer.now_ms ()) before < 5000L);
  Tcp.close server

let () =
  let client, server = make () and long = String.make 100_000 '.' in
  let rec flood () = match Tcp.write ~timeout_ms:500 client long with Ok () -> flood () | error -> error in
  tell "half taken" (flood ());
  tell "after that" (Tcp.write client "rest");
  tell "the peer" (drain server);
  Tcp.close client;
  (* The handler ends with the connection, and so does the program. *)
  ignore (Tcp.on_readable server (fun () -> hear "handler" server))
