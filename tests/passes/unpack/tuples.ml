(* Neither the argument nor the result is allocated. *)
let get () = input_byte stdin
let rec divide (a, b) = if a < b then (0, a) else let q, r = divide (a - b, b) in (q + 1, r)
let () = let b = get () in let q, r = divide (get (), b) in print_int (q * 10 + r)
