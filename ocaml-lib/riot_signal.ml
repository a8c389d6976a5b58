module Loop = Riot_loop
module Reserve = Riot_reserve
module Task = Riot_task

(* The line is a ring, known by its last task: behind that one comes the first. *)
type t = { mutable last : Task.t }

let make () = { last = Task.nowhere }
let is_empty t = t.last == Task.nowhere

let join t (task : Task.t) =
  if is_empty t then task.behind <- task
  else begin
    task.behind <- t.last.behind;
    t.last.behind <- task
  end;
  t.last <- task

let rec leave t (task : Task.t) ~(ahead : Task.t) =
  if ahead.behind != task then leave t task ~ahead:ahead.behind
  else begin
    if t.last == task then t.last <- (if ahead == task then Task.nowhere else ahead);
    ahead.behind <- task.behind;
    task.behind <- Task.nowhere
  end

let wake_first t =
  if not (is_empty t) then begin
    let first = t.last.behind in
    leave t first ~ahead:t.last;
    Loop.unpark first
  end

let wake_all t =
  while not (is_empty t) do
    wake_first t
  done

let refuse_handler () =
  if Loop.in_handler () then invalid_arg "Riot: a handler cannot wait for a pin or a fiber"

let wait t timeout =
  refuse_handler ();
  Loop.park_with (fun task -> join t task) timeout;
  let reserve = Reserve.release () and task = !Loop.current in
  if task.behind != Task.nowhere then leave t task ~ahead:t.last
  else if task.status != Task.Live then
    (* This task was woken but will not act on it, so the next one must. *)
    wake_first t;
  Reserve.restore reserve;
  Loop.check_cancelled ()
