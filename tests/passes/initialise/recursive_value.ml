(* Initialisation stops before a recursive value that it could not finish. *)
let get () = input_byte stdin
let rec fact n = if n = 0 then 1 else n * fact (n - 1)
let first = fact 5
let rec ring = get () :: first :: ring
let () = match ring with _ :: x :: _ -> print_int x | _ -> ()
