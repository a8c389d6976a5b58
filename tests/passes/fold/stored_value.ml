(* What has just been stored is not read back. *)
let get () = input_byte stdin
let last = ref 0
let rec show n = if n > 0 then (show (n - 1); last := n * 2; print_int !last)
let () = show (get ())
