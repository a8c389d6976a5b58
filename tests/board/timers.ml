open Riot
open Check

let () =
  let tick = Timer.every ~ms:100 (fun () -> say "tick") in
  ignore (Timer.after ~ms:250 (fun () -> say "first"));
  ignore (Timer.after ~ms:250 (fun () -> say "second"; Event.cancel tick; Event.cancel tick));
  Event.cancel (Timer.after ~ms:10 (fun () -> say "cancelled"));
  ignore (Timer.after ~ms:2000 (fun () -> say "after the top level"));
  at_exit (fun () -> say "at_exit");
  Timer.sleep_ms 300;
  let period = Timer.period ~ms:100 in
  List.iter (fun work -> Timer.sleep_ms work; Timer.wait period; say "woke") [ 30; 99; 250; 0 ];
  Timer.sleep_ms (-5);
  refused (fun () -> Timer.every ~ms:0 ignore);
  say "end"
