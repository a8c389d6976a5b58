(* What one branch uses is computed there. *)
let get () = input_byte stdin
let () = let n = get () in let cube = n * n * n in if get () > 4 then print_int cube else print_char '-'
