(* The output does not depend on the constructor of this recursive value, but the analysis must know it. *)
type t = A of int * t | B of int * t
let rec x = B (read_int (), x)
let () = match x with A (n, _) | B (n, _) -> print_int n; print_newline ()
