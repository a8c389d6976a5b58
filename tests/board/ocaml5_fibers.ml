open Riot
open Check

let () =
  let channel = Fiber.Channel.create ~capacity:2 () in
  let producer =
    Fiber.spawn (fun () ->
        for n = 1 to 4 do
          Fiber.Channel.send channel n;
          say "sent %d" n
        done)
  in
  let consume () =
    for _ = 1 to 4 do
      Timer.sleep_ms 10;
      say "got %d" (Fiber.Channel.receive channel)
    done
  in
  List.iter Fiber.join [ Fiber.spawn consume; producer ];

  let tidy () =
    try Timer.sleep_ms 1000 with Fiber.Cancelled -> Timer.sleep_ms 5; say "tidied"
  in
  let sleeper = Fiber.spawn tidy in
  Fiber.cancel (Fiber.spawn (fun () -> say "never starts"));
  Timer.sleep_ms 10;
  Fiber.cancel sleeper;
  Fiber.join sleeper;

  (* An item for a receiver that is cancelled before it runs goes to the next. *)
  let receiver name = Fiber.spawn (fun () -> say "%s got %d" name (Fiber.Channel.receive channel)) in
  let first = receiver "first" in
  let second = receiver "second" in
  Fiber.yield ();
  Fiber.Channel.send channel 5;
  Fiber.cancel first;
  Fiber.join second;

  let show = function Ok text -> say "%s" text | Error `Timeout -> say "time-out" in
  show (Fiber.with_timeout ~ms:20 (fun () -> Timer.sleep_ms 10; "in time"));
  show (Fiber.with_timeout ~ms:20 (fun () -> Button.with_ 0 Button.wait_press |> ignore; "late"));
  refused (fun () -> Fiber.with_timeout ~ms:20 (fun () -> invalid_arg "passed on"));

  ignore (Fiber.spawn (fun () -> show (Console.read_line ())));
  ignore (Fiber.spawn (fun () -> ignore (Button.with_ 0 Button.wait_press); say "pressed"));
  ignore (Fiber.spawn (fun () -> Timer.sleep_ms 1000; raise Not_found))
