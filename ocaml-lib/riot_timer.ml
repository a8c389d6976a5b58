module Loop = Riot_loop
module Reserve = Riot_reserve
module Task = Riot_task
module Agenda = Task.Agenda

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
let missed period ~due ~now =
  let late = now - due in
  if late < period then 0 else late / period

let wait period =
  let ms = period.ms in
  let left = period.due - Task.now () in
  (* More than a period is left only if the clock has wrapped since the last wait. *)
  if left > ms then period.due <- Task.now () else sleep_ms left;
  period.due <- period.due + ((missed ms ~due:period.due ~now:(Task.now ()) + 1) * ms)

let handler ~ms run =
  Reserve.check ();
  Loop.start ();
  let task = Task.make run in
  Task.schedule task ~due:(Task.now () + ms);
  { Loop.stop = (fun () -> Task.unschedule task) }

let after ~ms f = handler ~ms:(if ms < 0 then 0 else ms) (fun _ -> Loop.call f ())

(* The first instant of a handler's series that has not passed. The task is due, so it seems to be
   early only if its lateness has wrapped since the agenda read the clock. *)
let next_due period (task : Task.t) ~now =
  let due = if now - task.due < 0 then now - max_int else task.due in
  let missed = missed period ~due ~now in
  Loop.lose missed;
  due + ((missed + 1) * period)

let every ~ms f =
  if ms <= 0 then invalid_arg "Timer.every: the period must be positive";
  handler ~ms (fun task ->
      Task.schedule task ~due:(next_due ms task ~now:(Task.now ()));
      Loop.call f ())

(* Microseconds have an agenda of their own. The loop polls it, and their clock is held, only while
   it has a task. *)

external hold_clock : bool -> unit = "riot_alarm_hold"
external ticks_us : unit -> int = "riot_alarm_ticks"
external set_alarm : int -> unit = "riot_alarm_set"

let agenda = Agenda.make ()
let poller = ref None

let stop_if_idle () =
  match !poller with
  | Some handler when Agenda.is_empty agenda ->
    poller := None;
    Loop.cancel handler;
    hold_clock false
  | _ -> ()

let poll () =
  let now = ticks_us () in
  let left = Agenda.time_to_first agenda ~now in
  if left > 0 then set_alarm (now + left) else (Agenda.run_first agenda; stop_if_idle ());
  left = 0

let handler_us ~us run =
  let task = Task.make run in
  if !poller != None then Reserve.check ()
  else begin
    poller := Some (Loop.poll_in_reserve poll);
    hold_clock true
  end;
  let now = ticks_us () in
  Agenda.add agenda task ~due:(now + us) ~now;
  { Loop.stop = (fun () -> Agenda.remove agenda task; stop_if_idle ()) }

let after_us ~us f = handler_us ~us:(if us < 0 then 0 else us) (fun _ -> Loop.call f ())

let every_us ~us f =
  if us <= 0 then invalid_arg "Timer.every_us: the period must be positive";
  handler_us ~us (fun task ->
      let now = ticks_us () in
      Agenda.add agenda task ~due:(next_due us task ~now) ~now;
      Loop.call f ())
