(* A record of floats goes round a loop as its fields. *)
type pair = { a : float; b : float }
let get () = input_byte stdin
let rec fibonacci n { a; b } = if n = 0 then truncate a else fibonacci (n - 1) { a = b; b = a +. b }
let () = let n = get () in print_int (fibonacci n { a = float n; b = 1. })
