module Loop = Riot_loop

type t = { mutable waiters : Riot_task.t list }

let make () = { waiters = [] }

let wake_first t =
  match t.waiters with
  | [] -> ()
  | first :: rest ->
    t.waiters <- rest;
    Loop.unpark first

let wake_all t =
  while t.waiters != [] do
    wake_first t
  done

let wait t timeout =
  if Loop.in_handler () then invalid_arg "Riot: a handler cannot wait for a pin or a fiber";
  t.waiters <- t.waiters @ [ !Loop.current ];
  Loop.park timeout;
  let task = !Loop.current in
  if List.memq task t.waiters then t.waiters <- List.filter (fun other -> other != task) t.waiters
  else if task.status == Riot_task.Cancelled then
    (* This task was woken but will not act on it, so the next one must. *)
    wake_first t;
  Loop.check_cancelled ()
