type status = Live | Cancelled | Finished

type t = {
  mutable due : int;
  mutable next : t;
  mutable run : t -> unit;
  mutable status : status;
  mutable behind : t;
  mutable continuation : Obj.t;
}

external now : unit -> int = "riot_timer_ticks"

(* Scheduled tasks form a ring through [head]. All others point to [nowhere]. *)
let rec nowhere =
  { due = 0; next = nowhere; run = ignore; status = Finished; behind = nowhere;
    continuation = Obj.repr () }

let make run = { nowhere with run; status = Live }
let head = make ignore
let () = head.next <- head
let is_scheduled task = task.next != nowhere
let any_scheduled () = head.next != head

let rec unlink task ~after =
  if after.next == task then after.next <- task.next else unlink task ~after:after.next

let unschedule task =
  if is_scheduled task then begin
    unlink task ~after:head;
    task.next <- nowhere
  end

(* Negative for a task that is overdue. *)
let time_left task ~at = task.due - at

(* A task that is over 12.4 days late has less time left than an int can say, so the difference
   wraps and the task would seem to be far from due. That shows as a time left which has grown
   between two readings of the clock, [before] and [now]. Such a task gets a new due time that
   makes it [max_int] ms late. The ring is in order, so this stops at the first that is not due. *)
let rec keep_overdue task ~before ~now =
  if task != head then begin
    let has_wrapped = time_left task ~at:now > time_left task ~at:before in
    if has_wrapped then task.due <- now - max_int;
    if time_left task ~at:now <= 0 then keep_overdue task.next ~before ~now
  end

(* [head] is never due, so its [due] field holds the previous reading. *)
let read_clock () =
  let now = now () and before = head.due in
  if now <> before then keep_overdue head.next ~before ~now;
  head.due <- now;
  now

let rec insert task ~now ~after =
  let next = after.next in
  if next != head && time_left next ~at:now <= time_left task ~at:now
  then insert task ~now ~after:next
  else begin
    task.next <- next;
    after.next <- task
  end

let schedule task ~due =
  unschedule task;
  task.due <- due;
  insert task ~now:(read_clock ()) ~after:head

let forever = -1

let time_to_first () =
  if any_scheduled () then
    let now = read_clock () in
    let left = time_left head.next ~at:now in
    if left < 0 then 0 else left
  else forever

let run_first () =
  let task = head.next in
  unschedule task;
  task.run task
