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

(* A cancelled observation holds nothing, and one that runs out of room registers anew. *)
let () =
  Udp.with_ (fun socket ->
      let port = Udp.port socket and state = ref "" in
      let note = function Ok (response : Coap.response) -> state := response.body | Error _ -> () in
      let observe () = Coap.observe ~port Ipv6.loopback "/" note in
      let rec drain () = if Result.is_ok (Udp.receive ~timeout_ms:1 socket) then drain () in
      (* Acknowledges the next request with a state. *)
      let answer options payload =
        let client, request = Result.get_ok (Udp.receive ~timeout_ms:11_000 socket) in
        ignore (Udp.send socket client ("\x68\x45" ^ String.sub request 2 10 ^ options ^ "\xff" ^ payload))
      in
      let last = ref (observe ()) in
      let after () =
        Event.cancel !last;
        drain ();
        last := observe ();
        answer "\x60" "state";
        Timer.sleep_ms 1;
        Event.cancel !last;
        assert (!state = "state" && Udp.receive ~timeout_ms:20_000 socket = Error `Timeout);
        state := ""
      in
      after ();
      Sweep.run "Coap observe and cancel" ~after (fun () -> last := observe (); Event.cancel !last);
      (* The state has two blocks, and the arena is full when the first or the second comes. *)
      let first () = answer "\x60\xd1\x04\x08" "sixteen letters." and second () = answer "\xd1\x0a\x10" "end" in
      let overflow () = (Coap.dropped ()).overflow in
      let series before critical rest =
        let words = ref 0 and failures = ref 0 and successes = ref 0 in
        while !successes < 20 do
          let observation = observe () and earlier = overflow () in
          before ();
          (* The top level could not begin to wait with so little room. *)
          ignore (Timer.after ~ms:1 (fun () -> critical (); Sweep.in_full_heap !words ignore));
          (try Timer.sleep_ms 3 with Out_of_memory | Stack_overflow -> successes := 0);
          Sweep.hoard := [];
          if overflow () = earlier then (incr successes; rest ())
          else (incr failures; successes := 0; drain (); first (); second ());
          Timer.sleep_ms 1;
          assert (!state = "sixteen letters.end");
          state := "";
          Event.cancel observation;
          incr words
        done;
        !failures > 0
      in
      let ran_out = series ignore first second && series first second ignore in
      Printf.printf "Coap observe: %s\n" (if ran_out then "whole" else "never ran out"))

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
