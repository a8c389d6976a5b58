(* Checks what the library and the Stdlib promise, on whatever this runs on. docs/boards.md tells how. *)

open Riot

let ask () =
  Printf.printf "Self-test on %s, with OCaml %s\n" (Board.name ()) Sys.ocaml_version;
  print_endline "Type `test`, or wait 3 s. `reboot`, `watchdog` and `crash` show those endings instead.";
  Result.to_option (Console.read_line ~timeout_ms:3000 ())

let run_checks ~typed =
  Terminal.run ~typed;
  Language.run ();
  Arena.run ();
  Timers.run ();
  Onboard.run ();
  List.iter
    (fun (name, needs) -> Check.run_part name ~needs)
    [ ("Fiber", "OCaml 5, and ocaml5/fibers.ml");
      ("Board.cpu_id", "periph_cpuid");
      ("Gpio", "periph_gpio");
      ("Gpio's edges, and Button", "periph_gpio_irq");
      ("Uart", "periph_uart");
      ("Spi", "periph_spi, on a board other than native");
      ("I2c", "periph_i2c");
      ("Adc", "periph_adc");
      ("Pwm", "periph_pwm");
      ("Rng", "periph_hwrng");
      ("Rtc", "periph_rtc");
      ("Watchdog", "periph_wdt");
      ("Files", "FILES=1");
      ("Ipv6, Udp and Coap", "NETWORK=1") ];
  Stacks.run ();
  exit (if Check.verdict () then 0 else 1)

let () =
  Stacks.paint ();
  let typed = ask () in
  let words = String.split_on_char ' ' (Option.value typed ~default:"") in
  match List.filter (( <> ) "") words with
  | [] | [ "test" ] -> run_checks ~typed
  | "test" :: "without" :: words -> Check.leave_out words; run_checks ~typed
  | [ "test"; "port"; port ] -> Wiring.coap_port := int_of_string port; run_checks ~typed
  | [ "reboot" ] -> Check.run_part "reboot" ~needs:"periph_pm"
  | [ "watchdog" ] -> Check.run_part "watchdog" ~needs:"periph_wdt"
  | [ "crash" ] -> raise (Language.Carrying (Check.opaque 1, "on purpose"))
  | _ -> Printf.printf "%S is no command, so all is tested.\n" (Option.get typed); run_checks ~typed
