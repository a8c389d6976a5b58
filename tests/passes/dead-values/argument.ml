(* An argument that is only passed on goes. *)
let get () = input_byte stdin
let rec depth n unused = if n = 0 then 0 else 1 + depth (n - 1) (unused * 3)
let () = print_int (depth (get ()) (get ()))
