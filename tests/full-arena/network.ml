(* Wherever the arena runs out, sockets, exchanges and the server are whole, and nothing is lost. *)
open Riot

let own port = { Ipv6.address = Ipv6.loopback; port }
let all_free () = Udp.(with_ (fun _ -> with_ (fun _ -> with_ (fun _ -> with_ ignore))))

let () =
  Sweep.run "Udp with_ and handlers" ~after:all_free (fun () ->
      Udp.with_ (fun socket ->
          for _ = 1 to 5 do ignore (Udp.on_receive socket (fun _ _ -> ())) done;
          ignore (Udp.receive ~timeout_ms:0 socket);
          Sweep.fill ()));
  let last = ref (Udp.bind ()) in
  Udp.close !last;
  Sweep.run "Udp bind and close" ~after:(fun () -> Udp.close !last; all_free ()) (fun () ->
      last := Udp.bind ();
      Udp.close !last)

let () =
  Udp.with_ (fun socket ->
      let post () = ignore (Udp.send socket (own (Udp.port socket)) "datagram"); Timer.sleep_ms 1 in
      let received = ref (Error `Timeout) in
      let after () =
        assert (Result.is_ok !received <> Result.is_ok (Udp.receive ~timeout_ms:0 socket));
        received := Error `Timeout;
        post ()
      in
      post ();
      Sweep.run "Udp receive" ~after (fun () -> received := Udp.receive ~timeout_ms:0 socket))

let () =
  let last = ref (Coap.serve []) in
  Event.cancel !last;
  Sweep.run "Coap serve and cancel" ~after:(fun () -> Event.cancel !last; Event.cancel (Coap.serve [])) (fun () ->
      last := Coap.serve [];
      Event.cancel !last)

(* There are three buffers for requests, so one that was not given back would soon show. *)
let () =
  Udp.with_ (fun socket ->
      let port = Udp.port socket and payload = String.make 20 'p' in
      let put () = ignore (Coap.request ~timeout_ms:0 ~port ~payload ~block_size:16 `Put Ipv6.loopback "/") in
      let rec arrivals () = if Result.is_ok (Udp.receive ~timeout_ms:1 socket) then 1 + arrivals () else 0 in
      Sweep.run "Coap request" put ~after:(fun () -> ignore (arrivals ()); put (); assert (arrivals () = 1)))

(* Each request is answered, if only with 5.00, and its handler never runs twice. *)
let () =
  let runs = ref 0 and words = ref 0 and socket = Udp.bind () and server = own (read_int ()) in
  let changed = Coap.reply `Changed in
  let post _ = incr runs; changed in
  let serving = Coap.serve [ Coap.resource "/" ~post ] in
  let answer () = (snd (Result.get_ok (Udp.receive ~timeout_ms:10 socket))).[1] in
  let failures = ref 0 and successes = ref 0 in
  while !successes < 20 do
    let request = "\x40\x02" ^ String.init 2 (fun n -> Char.chr ((!words lsr (8 * n)) land 255)) in
    runs := 0;
    let ask () = ignore (Udp.send socket server request); Sweep.in_full_heap !words ignore in
    ignore (Timer.after ~ms:0 ask);
    Timer.sleep_ms 2;
    Sweep.hoard := [];
    if answer () = '\x44' then incr successes else (incr failures; successes := 0);
    ignore (Udp.send socket server request);
    ignore (answer ());
    assert (!runs <= 1);
    incr words
  done;
  Printf.printf "Coap server: %s\n" (if !failures > 0 then "whole" else "never ran out");
  Event.cancel serving;
  Udp.close socket
