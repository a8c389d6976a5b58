(* Checks that a string literal which is written to is not put in read-only memory. *)
let digits = Bytes.unsafe_of_string "0000"
let show k = Bytes.set digits (k land 3) (Char.chr (48 + k)); print_endline (Bytes.to_string digits)
let () = let n = read_int () mod 7 in show n; show (n + 1); print_char (Bytes.get digits (n land 3))
