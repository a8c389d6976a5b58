(* Timers in microseconds keep their order and their beat, across the wraps of both clocks. *)
open Riot
open Check

let since start = Int64.to_int (Int64.sub (Timer.now_us ()) start)

let () =
  let start = Timer.now_us () in
  let after us = Timer.after_us ~us (fun () -> Printf.printf "%d after %d\n" us (since start / 50 * 50)) in
  List.iter (fun us -> ignore (after us)) [ 300; 100; -5 ];
  Event.cancel (after 200);
  Timer.sleep_ms 2;
  (* Late ones come in the order of their times. *)
  List.iter (fun us -> ignore (Timer.after_us ~us (fun () -> Printf.printf "late %d\n" us))) [ 200; 100 ];
  Timer.sleep_us 500;
  Timer.sleep_ms 2;

  let start = Timer.now_us () and ticks = ref 0 and worst = ref 0 in
  let beat = Timer.every_us ~us:333 (fun () -> incr ticks; worst := max !worst (abs (since start - (333 * !ticks)))) in
  Timer.sleep_ms 2000;
  Event.cancel beat;
  Printf.printf "%d hundred ticks, on time: %b, lost: %d\n" (!ticks / 100) (!worst < 20) (Event.lost ());

  let once = ref true in
  let slow = Timer.every_us ~us:100 (fun () -> if !once then (once := false; Timer.sleep_us 350)) in
  Timer.sleep_ms 2;
  Event.cancel slow;
  refused (fun () -> Timer.every_us ~us:0 ignore);

  (* The handler is busy at both edges. *)
  let pin = Gpio.input (Gpio.pin ~port:0 5) and rose = ref 0L in
  ignore
    (Gpio.on_timed_edge pin `Both (fun level ~us ->
         if level then rose := us
         else begin
           Printf.printf "a pulse of %Ld us, %d ms ago\n" (Int64.sub us !rose) (since us / 1000);
           Gpio.close pin
         end));
  ignore (Timer.after ~ms:0 (fun () -> Timer.sleep_ms 1000));

  let start = Timer.now_us () in
  ignore (Timer.after_us ~us:max_int (fun () -> Printf.printf "the longest took %d s\n" (since (Int64.add start 1_000_000L) / 1_000_000 + 1)))
