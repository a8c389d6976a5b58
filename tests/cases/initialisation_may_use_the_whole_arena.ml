(* A top level that builds a list of 1.2 MB sees no Out_of_memory in an arena of 4 MB. *)
(* test: no-sweep *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let sum = try List.fold_left (fun a b -> a + b land 1) 0 (make 100_000 []) with _ -> -1
let () = Printf.printf "%d\n" sum
