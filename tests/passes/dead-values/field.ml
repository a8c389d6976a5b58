(* A field that is never read is not computed. *)
let get () = input_byte stdin
let rec make n = if n > 9 then make (n - 1) else (n + 1, n * n * n)
let () = print_int (fst (make (get ())))
