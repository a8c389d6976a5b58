(* A boolean that is chosen and then tested goes. *)
let get () = input_byte stdin
let within n = n > 2 && n < 9
let () = if within (get ()) then print_char 'y'
