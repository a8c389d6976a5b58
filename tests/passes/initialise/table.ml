(* A table is computed at build time. *)
let get () = input_byte stdin
let squares = Array.init 8 (fun i -> i * i)
let () = print_int squares.(get ())
