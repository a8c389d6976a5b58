(* A function no larger than its call goes. *)
let get () = input_byte stdin
let twice x = x + x
let () = print_int (twice (get ()) * twice (get ()))
