(* While a handler sleeps, nothing else runs. Events wait, and missed ticks are counted. *)

open Riot
open Check

let () =
  let button = Button.open_ 0 in
  Event.on_lost (fun n -> say "lost %d" n);
  ignore (Event.on_post ~channel:1 (fun value -> say "post %d" value));
  ignore (Timer.every ~ms:100 (fun () -> say "tick"));
  ignore
    (Timer.after ~ms:150 (fun () ->
         say "asleep";
         Timer.sleep_ms 300;
         say "awake";
         refused (fun () -> Button.wait_press button);
         match Console.read_line ~timeout_ms:40 () with
         | Ok line -> say "read %S" line
         | Error `Timeout -> say "no line"));
  Timer.sleep_ms 200;
  say "top level";
  Timer.sleep_ms 50;
  exit 3
