(* A tuple goes round a loop as its fields. *)
let get () = input_byte stdin
let rec fibonacci n (a, b) = if n = 0 then a else fibonacci (n - 1) (b, a + b)
let () = let n = get () in print_int (fibonacci n (n, 1))
