(* A watchdog cannot be stopped, so it is started only for whoever asks to see it bite. *)

open Check
open Riot

let bite () =
  let watchdog = Watchdog.start ~timeout_ms:500 in
  assert (busy (fun () -> Watchdog.start ~timeout_ms:500));
  for _ = 1 to 6 do
    Timer.sleep_ms 200;
    Watchdog.kick watchdog
  done;
  print_endline "No more kicks, so the test should start again.";
  let start = Timer.now_ms () in
  while Int64.sub (Timer.now_ms ()) start < 2000L do () done;
  failwith "the watchdog did not bite"

let run () =
  check "Watchdog refuses a time-out that no chip has" (fun () ->
      assert (refused (fun () -> Watchdog.start ~timeout_ms:0));
      assert (refused (fun () -> Watchdog.start ~timeout_ms:(-1))))

let () = part "Watchdog" run; part "watchdog" bite
