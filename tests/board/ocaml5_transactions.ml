open Riot
open Check

let cs = Gpio.pin ~port:0 4
let hold device ms () = Spi.transaction device (fun () -> Timer.sleep_ms ms; Spi.write device "x")

let () =
  let flash = Spi.open_ ~cs 0 and other = Spi.open_ ~cs:(Gpio.pin ~port:0 5) 0 in
  print_endline "nothing is spliced into a transaction that sleeps";
  let holder = Fiber.spawn (hold flash 10) in
  ignore (Timer.after ~ms:3 (fun () -> refused (fun () -> Spi.write flash "handler")));
  Timer.sleep_ms 5;
  refused (fun () -> Spi.write flash "top level");
  refused (fun () -> Spi.write other "top level");
  Fiber.join (Fiber.spawn (fun () -> refused (fun () -> Spi.read flash 1)));
  Fiber.join holder;
  print_endline "its own fibers take part";
  Spi.transaction flash (fun () ->
      let within f = Result.get_ok (Fiber.with_timeout ~ms:5 f) in
      print_endline (within (fun () -> within (fun () -> Spi.transfer flash "echo"))));
  print_endline "one that is cancelled lets go";
  assert (Fiber.with_timeout ~ms:10 (hold flash 1000) = Error `Timeout);
  Spi.write other "x";
  print_endline "one whose device was closed leaves the next alone";
  let holder = Fiber.spawn (fun () -> Spi.transaction flash (fun () -> Timer.sleep_ms 10)) in
  Timer.sleep_ms 5;
  Spi.close flash;
  hold (Spi.open_ ~cs 0) 20 ();
  Fiber.join holder
