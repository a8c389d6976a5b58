(* An array that is made of a float is read as flat. *)
let get () = input_byte stdin
let second array = array.(1)
let () = print_int (truncate (second (Array.make 3 (float (get ())))))
