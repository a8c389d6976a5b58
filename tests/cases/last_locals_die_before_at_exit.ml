(* A local of the last phrase is freed before the at_exit handlers run, which leaves them room for a list of 36 KB. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let () = at_exit (fun () -> Printf.printf "%d\n" (List.length (make (read_int () * 600) [])))
let () =
  let buffer = ref [] in
  let rec fill n = if n > 0 then (buffer := n :: !buffer; fill (n - 1)) in
  fill (read_int () * 300);
  fill (read_int () * 300);
  Printf.printf "%d\n" (List.length !buffer)
