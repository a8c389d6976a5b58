open Riot
open Check

let boots = ref 0

let () =
  incr boots;
  say "boot %d" !boots;
  if Button.with_ 0 Button.is_pressed then Board.reboot ();
  let watchdog = Watchdog.start ~timeout_ms:100 in
  refused (fun () -> Watchdog.start ~timeout_ms:100);
  Timer.sleep_ms 90;
  Watchdog.kick watchdog;
  Timer.sleep_ms 1000
