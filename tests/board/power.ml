(* Receivers are off during a sleep, and a pin ends the deepest one with a reset. *)

open Riot

let say = Check.say
let button = Gpio.input ~pull:`Up (Gpio.pin ~port:1 0)
let listen () = say "%s" (Result.value (Console.read_line ~timeout_ms:1000 ()) ~default:"nothing")

let () =
  say "%s" (Board.string_of_reset_reason (Board.reset_reason ()));
  if Board.reset_reason () = `Wake then Power.off ();
  ignore (Timer.after ~ms:700 (fun () -> say "a handler"));
  Power.sleep_s 1;
  listen ();
  Power.set_console_input false;
  Power.sleep_ms 100;
  listen ();
  Power.set_console_input true;
  say "pressed: %b" (Power.wait button `Falling = Ok false);
  listen ();
  ignore (Watchdog.start ~timeout_ms:1000);
  Power.off_until button ~level:false
