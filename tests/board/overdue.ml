(* What is due while the program is held up runs as soon as it can, however long that takes. *)

open Riot

let day = 86_400
let say what = Printf.printf "day %Ld: %s\n" (Int64.div (Timer.now_ms ()) 86_400_000L) what

let hold_up how =
  let pending = [ 2_000; 3_000; max_int ] in
  List.iter (fun ms -> ignore (Timer.after ~ms (fun () -> say (string_of_int ms ^ " ms")))) pending;
  let tick = Timer.every ~ms:(day * 1000) (fun () -> say "daily") in
  how ();
  Timer.sleep_s (day + 1);
  Event.cancel tick

let in_handler block () =
  ignore (Timer.after ~ms:1000 block);
  if Console.read_line ~timeout_ms:5000 () = Error `Timeout then say "time-out"

let () =
  Event.on_lost ignore;
  hold_up (in_handler (fun () -> Timer.sleep_s (13 * day)));
  hold_up (in_handler (fun () -> Timer.sleep_s (50 * day)));
  hold_up (fun () -> say (read_line ()));
  hold_up (in_handler (fun () -> Result.iter say (Console.read_line ())))
