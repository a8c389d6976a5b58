(* A table that is never written is in flash. *)
let get () = input_byte stdin
let squares = Array.init 8 (fun i -> i * i)
let () = print_int squares.(get ())
