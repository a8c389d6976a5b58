module Loop = Riot_loop
module Task = Riot_task

external sleep_us : int -> unit = "riot_micros_sleep"
external now_ms : unit -> int64 = "riot_clock_now"
external now_us : unit -> int64 = "riot_micros_now"

let sleep_ms = Loop.sleep_ms

let rec sleep_s seconds =
  let longest = 1_000_000 in
  if seconds <= longest then sleep_ms (if seconds < 0 then 0 else seconds * 1000)
  else begin
    sleep_ms (longest * 1000);
    sleep_s (seconds - longest)
  end

type period = { ms : int; mutable due : int }

let period ~ms =
  if ms <= 0 then invalid_arg "Timer.period: the period must be positive";
  { ms; due = Task.now () + ms }

(* How many instants after [due] have also passed. *)
let missed ~ms ~due =
  let late = Task.now () - due in
  if late < ms then 0 else late / ms

let wait period =
  let ms = period.ms in
  let left = period.due - Task.now () in
  (* More than a period is left only if the clock has wrapped since the last wait. *)
  if left > ms then period.due <- Task.now () else sleep_ms left;
  period.due <- period.due + ((missed ~ms ~due:period.due + 1) * ms)

let handler ~ms run =
  Riot_reserve.check ();
  Loop.start ();
  let task = Task.make run in
  Task.schedule task ~due:(Task.now () + ms);
  { Loop.stop = (fun () -> Task.unschedule task) }

let after ~ms f = handler ~ms:(if ms < 0 then 0 else ms) (fun _ -> Loop.call f ())

let every ~ms f =
  if ms <= 0 then invalid_arg "Timer.every: the period must be positive";
  handler ~ms (fun task ->
      let missed = missed ~ms ~due:task.Task.due in
      Loop.lose missed;
      Task.schedule task ~due:(task.Task.due + ((missed + 1) * ms));
      Loop.call f ())
