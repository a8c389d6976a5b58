(* What the function of with_timeout raises or returns reaches its caller, cancelled or not. *)
open Riot
open Check

let fails_to_tidy () = try Timer.sleep_ms 100 with Fiber.Cancelled -> Timer.sleep_ms 5; invalid_arg "tidying"

let () =
  refused (fun () -> Fiber.with_timeout ~ms:10 fails_to_tidy);
  refused (fun () -> Fiber.with_timeout ~ms:10 (fun () -> Fiber.with_timeout ~ms:50 fails_to_tidy));
  let parent =
    Fiber.spawn (fun () ->
        refused (fun () -> Fiber.with_timeout ~ms:50 fails_to_tidy);
        try Timer.sleep_ms 100 with Fiber.Cancelled -> say "still cancelled")
  in
  Timer.sleep_ms 10;
  Fiber.cancel parent;
  Fiber.join parent;

  (* The item is taken just before the cancellation, and must not vanish. *)
  let channel = Fiber.Channel.create () in
  let parent =
    Fiber.spawn (fun () ->
        Result.iter (say "got %d") (Fiber.with_timeout ~ms:50 (fun () -> Fiber.Channel.receive channel)))
  in
  Timer.sleep_ms 10;
  Fiber.Channel.send channel 7;
  Fiber.yield ();
  Fiber.cancel parent;
  Fiber.join parent;

  if Fiber.with_timeout ~ms:0 (fun () -> say "started") = Error `Timeout then say "no time";
  ignore (Timer.after ~ms:0 (fun () -> refused (fun () -> Fiber.with_timeout ~ms:5 (fun () -> say "started"))))
