module Task = Riot_task

type t = Task.t

let make () = Task.make ignore

let set t ~ms =
  let reserve = Riot_reserve.release () in
  Task.schedule t ~due:(Task.now () + ms);
  Riot_reserve.restore reserve

let clear = Task.unschedule
let is_set = Task.is_scheduled

let left ~since ms =
  let age = Task.now () - since in
  if age >= 0 && age < ms then ms - age else 0
