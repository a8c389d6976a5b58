(* A list that was only tested for emptiness is freed, which leaves room for a second one of 36 KB. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let n = read_int () * 600
let () =
  let is_empty = make n [] == [] in
  let length = Array.length (Array.make (3 * n) n) in
  print_int (List.length (make n []));
  print_endline (if is_empty then " empty" else " full");
  print_int length; print_newline ()
