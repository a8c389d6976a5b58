(* A control loop at 1 kHz that keeps a history, logs ten lines a second, and watches its own beat. *)

open Riot

let period_us = 1000

(* This stands in for a sensor and an actuator: a motor whose speed follows its drive. *)
let speed = ref 0
let drive_motor drive = speed := !speed + ((drive - !speed) / 32)

type sample = { tick : int; error : int; drive : int }

(* A sample takes 28 bytes with its cell, so this is 15 KB. *)
let history_length = 550
let history = Queue.create ()
let total_error = ref 0

let remember sample =
  Queue.add sample history;
  total_error := !total_error + abs sample.error;
  if Queue.length history > history_length then
    total_error := !total_error - abs (Queue.take history).error

let integral = ref 0

let control tick =
  let target = if tick / 2000 mod 2 = 0 then 3000 else 1000 in
  let error = target - !speed in
  integral := !integral + error;
  let drive = (4 * error) + (!integral / 8) in
  drive_motor drive;
  remember { tick; error; drive }

let ticks = ref 0
let worst_us = ref 0

let log () =
  Printf.printf "%d ticks, error %d, lost %d, worst %d us\n" !ticks
    (!total_error / history_length) (Event.lost ()) !worst_us

let () =
  (* The log has the count. *)
  Event.on_lost ignore;
  (* These times wrap, but their differences are right. *)
  let now_us () = Int64.to_int (Timer.now_us ()) in
  let due = ref (now_us () + period_us) in
  let on_tick () =
    let late = now_us () - !due in
    worst_us := max !worst_us late;
    due := !due + ((1 + (late / period_us)) * period_us);
    incr ticks;
    control !ticks
  in
  ignore (Timer.every_us ~us:period_us on_tick);
  ignore (Timer.every ~ms:100 log)
