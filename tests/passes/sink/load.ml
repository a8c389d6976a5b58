(* A load stays before a call, and what is computed from it does not. *)
let get () = input_byte stdin
let rec make n = if n > 9 then make (n - 1) else (n, Bytes.create n)
let () = let n = fst (make (get ())) * 7 in print_int (Bytes.length (snd (make (get ())))); print_int n
