type status = Live | Cancelled | Starved | Finished

type t = {
  mutable due : int;
  mutable next : t;
  mutable run : t -> unit;
  mutable status : status;
  mutable behind : t;
  mutable continuation : Obj.t;
}

external now : unit -> int = "riot_timer_ticks"

(* Scheduled tasks form a ring through the head of their agenda. All others point to [nowhere]. *)
let rec nowhere =
  { due = 0; next = nowhere; run = ignore; status = Finished; behind = nowhere;
    continuation = Obj.repr () }

let make run = { nowhere with run; status = Live }
let is_scheduled task = task.next != nowhere
let forever = -1

module Agenda = struct
  type nonrec t = t

  let make () =
    let head = make ignore in
    head.next <- head;
    head

  let is_empty head = head.next == head

  let rec unlink task ~after =
    if after.next == task then after.next <- task.next else unlink task ~after:after.next

  let remove head task =
    if is_scheduled task then begin
      unlink task ~after:head;
      task.next <- nowhere
    end

  (* Negative for a task that is overdue. *)
  let time_left task ~at = task.due - at

  (* A task that is over [max_int] ticks late has less time left than an int can say, so the
     difference wraps and the task would seem to be far from due. That shows as a time left which
     has grown between two readings of the clock, [before] and [now]. Such a task gets a new due
     time that makes it [max_int] late. The ring is in order, so this stops at the first that is
     not due. *)
  let rec keep_overdue head task ~before ~now =
    if task != head then begin
      let has_wrapped = time_left task ~at:now > time_left task ~at:before in
      if has_wrapped then task.due <- now - max_int;
      if time_left task ~at:now <= 0 then keep_overdue head task.next ~before ~now
    end

  (* The head is never due, so its [due] field holds the previous reading. *)
  let advance head ~now =
    let before = head.due in
    if now <> before then keep_overdue head head.next ~before ~now;
    head.due <- now

  let rec insert head task ~now ~after =
    let next = after.next in
    if next != head && time_left next ~at:now <= time_left task ~at:now
    then insert head task ~now ~after:next
    else begin
      task.next <- next;
      after.next <- task
    end

  let add head task ~due ~now =
    remove head task;
    task.due <- due;
    advance head ~now;
    insert head task ~now ~after:head

  let time_to_first head ~now =
    advance head ~now;
    let left = time_left head.next ~at:now in
    if left < 0 then 0 else left

  let run_first head =
    let task = head.next in
    remove head task;
    task.run task
end

let agenda = Agenda.make ()
let any_scheduled () = not (Agenda.is_empty agenda)
let read_clock () = Agenda.advance agenda ~now:(now ())
let schedule task ~due = Agenda.add agenda task ~due ~now:(now ())
let unschedule task = Agenda.remove agenda task
let time_to_first () = if any_scheduled () then Agenda.time_to_first agenda ~now:(now ()) else forever
let run_first () = Agenda.run_first agenda
