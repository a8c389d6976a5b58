open Riot

(* A handler that sleeps holds up the loop, here for longer than an int can count in microseconds. *)
let () =
  let ticks = ref 0 in
  Event.on_lost ignore;
  let timer = Timer.every_us ~us:1_000_000 (fun () -> incr ticks) in
  ignore (Timer.after ~ms:0 (fun () -> Timer.sleep_s (20 * 60)));
  Timer.sleep_ms 1;
  Timer.sleep_ms 100;
  Printf.printf "%d late tick, %d lost\n" !ticks (Event.lost ());
  Timer.sleep_s 3;
  Printf.printf "%d ticks\n" !ticks;
  Event.cancel timer
