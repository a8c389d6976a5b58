(* This file has a folder of its own, since OCaml 4 cannot compile it. *)

open Check
open Riot

let run () =
  check "Fiber: each runs until it waits" (fun () ->
      let log = Buffer.create 8 in
      let twice letter () = for _ = 1 to 2 do Buffer.add_char log letter; Fiber.yield () done in
      let first = Fiber.spawn (twice 'a') in
      let second = Fiber.spawn (twice 'b') in
      text "" (Buffer.contents log);
      List.iter Fiber.join [ first; second ];
      text "abab" (Buffer.contents log));
  check "Fiber: sleeps overlap" (fun () ->
      let sleeper _ = Fiber.spawn (fun () -> Timer.sleep_ms 100) in
      within (99, 190) (elapsed_ms (fun () -> List.iter Fiber.join (List.init 4 sleeper))));
  check "Fiber.cancel lets a fiber tidy up" (fun () ->
      let tidied = ref false in
      let fiber = Fiber.spawn (fun () -> try Timer.sleep_s 5 with Fiber.Cancelled -> tidied := true) in
      Fiber.yield ();
      Fiber.cancel fiber;
      Fiber.join fiber;
      assert !tidied);
  check "Fiber.with_timeout gives the result, the exception or `Timeout" (fun () ->
      assert (Fiber.with_timeout ~ms:500 (fun () -> 7) = Ok 7);
      assert (refused (fun () -> Fiber.with_timeout ~ms:500 (fun () -> invalid_arg "")));
      let ended = ref false in
      let slow () = Fun.protect ~finally:(fun () -> ended := true) (fun () -> Timer.sleep_s 5) in
      assert (Fiber.with_timeout ~ms:20 slow = Error `Timeout && !ended));
  check "Fiber.Channel keeps order and its bound" (fun () ->
      let channel = Fiber.Channel.create ~capacity:2 () in
      let sender = Fiber.spawn (fun () -> for n = 1 to 5 do Fiber.Channel.send channel n done) in
      Fiber.yield ();
      assert (not (Fiber.Channel.try_send channel 0));
      for n = 1 to 5 do assert (Fiber.Channel.receive channel = n) done;
      Fiber.join sender;
      assert (Fiber.Channel.try_receive channel = None))

let () = part "Fiber" run
