(* What has been computed is used again. *)
let get () = input_byte stdin
let () = let n = get () in print_int (((n * n) + 0) * (n * n))
