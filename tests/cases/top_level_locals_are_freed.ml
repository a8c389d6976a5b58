(* What the locals of one top-level definition hold is freed for the next, wherever they were made. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let rec repeat f k = if k > 0 then (f k; repeat f (k - 1))
let n = ref 0
let () =
  let before_input = ref [] in
  let add k = before_input := k :: !before_input in
  n := read_int () * 600;
  repeat add (!n - 1); add 0;
  Printf.printf "%d\n" (List.length !before_input)
let () =
  let after_input = Queue.create () in
  let add k = Queue.add k after_input in
  repeat add (!n - 1); add 0;
  Printf.printf "%d\n" (Queue.length after_input)
let () = Printf.printf "%d\n" (List.length (make !n []))
