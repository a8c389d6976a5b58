(* State that only a replaced start-up closure held is freed, which leaves room for a second list of 36 KB. *)
(* test: memory=64K *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
let job = ref (let buffer = ref [] in fun n -> buffer := make n !buffer; List.length !buffer)
let n = int_of_string (input_line stdin) * 600
let () =
  Printf.printf "%d\n" (!job n);
  job := Fun.id;
  Printf.printf "%d\n" (!job (List.length (make n [])))
