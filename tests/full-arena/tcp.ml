(* Wherever the arena runs out, no connection or socket stays taken, and no byte is lost. *)
open Riot

let listener = Tcp.listen ()
let port = Tcp.port listener
let connect () = Result.get_ok (Tcp.connect "::1" ~port)
let rec turn_away () = Result.iter (fun t -> Tcp.close t; turn_away ()) (Tcp.accept ~timeout_ms:1 listener)

let all_free () =
  turn_away ();
  let first = connect () in
  let second = connect () in
  let accepted = List.init 2 (fun _ -> Result.get_ok (Tcp.accept ~timeout_ms:1 listener)) in
  List.iter Tcp.close (first :: second :: accepted);
  Udp.(with_ (fun _ -> with_ (fun _ -> with_ (fun _ -> with_ ignore))))

let last : (Tcp.t, Tcp.error) result ref = ref (Error `Timeout)
let close_last () = Result.iter Tcp.close !last; last := Error `Timeout; all_free ()

let () =
  Sweep.run "Tcp connect" ~after:close_last (fun () -> last := Tcp.connect "localhost" ~port);
  Dns.set_servers [ { address = Ipv6.loopback; port } ];
  Sweep.run "Tcp connect by name" ~after:close_last (fun () -> last := Tcp.connect ~timeout_ms:5 "host.test" ~port)

let () =
  let client = ref (connect ()) in
  let after () = Tcp.close !client; close_last (); client := connect (); Timer.sleep_ms 1 in
  Sweep.run "Tcp accept" ~after (fun () -> last := Tcp.accept ~timeout_ms:1 listener);
  let server = Result.get_ok (Tcp.accept listener) and buffer = Bytes.create 8 in
  let read () = Tcp.read ~timeout_ms:1 server buffer ~pos:0 ~len:8 in
  let post () = Tcp.write !client "word" and got = ref (Error `Timeout) in
  let after () =
    assert ((!got = Ok 4) <> (read () = Ok 4));
    got := Error `Timeout;
    ignore (post ())
  in
  ignore (post ());
  Sweep.run "Tcp read" ~after (fun () -> got := read ());
  ignore (read ());
  let after () =
    assert (List.mem (read ()) [ Ok 4; Error `Timeout ]);
    assert (post () = Ok () && read () = Ok 4)
  in
  Sweep.run "Tcp write" ~after (fun () -> ignore (post ()))
