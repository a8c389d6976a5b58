(* A tail call of the function itself is a jump. *)
let get () = input_byte stdin
let rec gcd a b = if b = 0 then a else gcd b (a mod b)
let () = print_int (gcd (get ()) (get ()))
