(* The watchdog runs on through a reboot, with its time-out. *)
open Riot
open Check

let () =
  if not (Button.with_ 0 Button.is_pressed) then begin
    ignore (Watchdog.start ~timeout_ms:100);
    Timer.sleep_ms 50;
    Board.reboot ()
  end;
  refused (fun () -> Watchdog.start ~timeout_ms:200);
  Timer.sleep_ms 80
