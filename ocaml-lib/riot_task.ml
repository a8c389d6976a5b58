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

(* The time left only shrinks. Where it seems to have grown since the last look, the task is so
   late that the difference has wrapped, and it is held at the greatest lateness that an int has. *)
let rec hold_overdue task ~before ~now =
  if task != head then begin
    if task.due - now > task.due - before then task.due <- now - max_int;
    if task.due - now <= 0 then hold_overdue task.next ~before ~now
  end

(* The time of the last look is that of [head]. *)
let look () =
  let now = now () and before = head.due in
  if now <> before then hold_overdue head.next ~before ~now;
  head.due <- now;
  now

let rec insert task ~now ~after =
  let next = after.next in
  if next != head && next.due - now <= task.due - now then insert task ~now ~after:next
  else begin
    task.next <- next;
    after.next <- task
  end

let schedule task ~due =
  unschedule task;
  task.due <- due;
  insert task ~now:(look ()) ~after:head

let forever = -1

let time_to_first () =
  if any_scheduled () then
    let now = look () in
    let left = head.next.due - now in
    if left < 0 then 0 else left
  else forever

let run_first () =
  let task = head.next in
  unschedule task;
  task.run task
