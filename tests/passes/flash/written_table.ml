(* Of two tables, the one that is written stays in RAM. *)
let get () = input_byte stdin
let fixed = Array.init 8 succ and changed = Array.make 4 2
let rec sum n = if n < 0 then 0 else fixed.(n) + changed.(n) + sum (n - 1)
let () = let n = get () in changed.(n) <- get (); print_int (sum n)
