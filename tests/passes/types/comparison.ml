(* A polymorphic comparison of ints is one instruction. *)
let get () = input_byte stdin
let larger a b = if a > b then a else b
let () = print_int (larger (get ()) (get ()))
