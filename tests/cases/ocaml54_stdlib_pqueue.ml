(* Checks Pqueue, which is built on Dynarray, with floats as elements and as priorities. *)
module Least = Pqueue.MakeMin (Float)
module Most = Pqueue.MakeMax (Float)

module Tasks = Pqueue.MakeMinPoly (struct
  type 'a t = float * 'a
  let compare (a, _) (b, _) = Float.compare a b
end)

let least = Least.of_list [ 4.; 0.125 ]
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))
let rec drain pop queue = match pop queue with None -> [] | Some x -> x :: drain pop queue

let () =
  Least.add_iter least List.iter floats;
  let copy = Least.copy least in
  Least.remove_min least;
  Printf.printf "%d %g %g\n" (Least.length least) (Least.get_min_elt least) (Least.fold_unordered ( +. ) 0. copy);
  show "least" (drain Least.pop_min copy);
  show "most" (drain Most.pop_max (Most.of_array (Array.of_list floats)));
  Least.clear least;
  Printf.printf "%b %b\n" (Least.is_empty least) (Least.min_elt least = None)

let () =
  let tasks = Tasks.create () in
  List.iter (fun x -> Tasks.add tasks (Float.abs x, fun now -> now *. x)) floats;
  show "tasks" (List.map (fun (now, task) -> task now) (drain Tasks.pop_min tasks))
