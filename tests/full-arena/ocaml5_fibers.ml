(* Wherever the arena runs out, fibers run once, wake on time, and get each item once. *)
open Riot
module Channel = Fiber.Channel

let rec deep n f = if n = 0 then (f (); 0) else 1 + deep (n - 1) f

(* Nothing that a failed wait left behind may end a later one. *)
let sleeps_in_full () =
  let start = Timer.now_ms () in
  Timer.sleep_ms 20;
  assert (Int64.sub (Timer.now_ms ()) start >= 20L)

let in_fiber f = Fiber.join (Fiber.spawn f)

(* Runs [f] beside a fiber that repeats [act], and frees some ballast whenever it lacks room.
   [f] gets the function that renews the ballast. *)
let with_partner act f =
  let ballast = ref Bytes.empty in
  let renew () = if Bytes.length !ballast = 0 then ballast := Bytes.create 600 in
  let repeat () =
    while true do
      try Timer.sleep_ms 3; act () with Out_of_memory | Stack_overflow -> ballast := Bytes.empty
    done
  in
  let partner = Fiber.spawn repeat in
  renew ();
  f renew;
  Fiber.cancel partner;
  Fiber.join partner

let waits where =
  let run name = Sweep.run (name ^ where) in
  run "sleep" ~after:sleeps_in_full (fun () -> Timer.sleep_ms 5);

  let passing f = Effect.Deep.try_with f () { effc = (fun _ -> None) } in
  run "sleep under a handler" ~after:sleeps_in_full (fun () -> passing (fun () -> Timer.sleep_ms 5));

  let spawned = ref 0 and ran = ref 0 in
  let body () = incr ran in
  run "spawn and join" ~after:(fun () -> sleeps_in_full (); assert (!ran = !spawned)) (fun () ->
      let fiber = Fiber.spawn body in
      incr spawned;
      Fiber.join fiber);

  let running = ref 0 in
  let slow () =
    incr running;
    (try Timer.sleep_ms 100 with
     | Fiber.Cancelled -> (try Timer.sleep_ms 1 with e -> decr running; raise e)
     | e -> decr running; raise e);
    decr running
  in
  let nested () = ignore (Fiber.with_timeout ~ms:50 slow) in
  let has_ended () = assert (!running = 0); sleeps_in_full (); assert (!running = 0) in
  run "with_timeout" ~after:has_ended (fun () -> ignore (Fiber.with_timeout ~ms:5 slow));
  run "nested with_timeout" ~after:has_ended (fun () -> ignore (Fiber.with_timeout ~ms:5 nested));

  let channel = Channel.create () and sent = ref 0 and received = ref 0 in
  let send () = Channel.send channel (!sent + 1); incr sent in
  let receive () = let n = Channel.receive channel in incr received; assert (n = !received) in
  let drain () = if Channel.try_receive channel != None then incr received in
  let balances () = drain (); assert (!sent = !received) in
  with_partner send (fun renew -> run "receive" ~after:(fun () -> renew (); receive ()) receive);
  balances ();
  run "try_send and try_receive" ~after:balances (fun () ->
      if Channel.try_send channel (!sent + 1) then incr sent;
      drain ());
  with_partner receive (fun renew ->
      run "send" (fun () -> send (); send ()) ~after:(fun () ->
          renew (); send (); sleeps_in_full (); assert (!sent = !received)))

let () =
  in_fiber ignore;
  waits " at the top level";
  in_fiber (fun () -> waits " in a fiber")

(* A sender that is woken into a full arena leaves the room to the next. *)
let () =
  for words = 0 to 100 do
    let channel = Channel.create () in
    Channel.send channel 0;
    let send n () = try Channel.send channel n with Out_of_memory -> Sweep.hoard := [] in
    let senders = List.map Fiber.spawn [ send 1; send 2 ] in
    let take () = ignore (Channel.receive channel); Sweep.in_full_heap words ignore in
    (try in_fiber take with Out_of_memory -> ());
    Sweep.hoard := [];
    ignore (Channel.receive channel);
    List.iter Fiber.join senders
  done;
  print_endline "no sender was left waiting"

(* A fiber without the room to go on does so once the top level has made some. *)
let () =
  let fiber = Fiber.spawn (fun () -> ignore (deep 80 (fun () -> Timer.sleep_ms 10)); print_endline "went on") in
  ignore (Timer.after ~ms:5 Sweep.fill);
  (try Fiber.join fiber with Out_of_memory -> Sweep.hoard := []; print_endline "starved");
  Fiber.join fiber
