(* A partial application of a function that is found in a list becomes a closure of its own. *)
let get () = input_byte stdin
let rec scalers n = if n = 0 then [] else (fun a b -> (a * n) + b) :: scalers (n - 1)
let () = match scalers (get ()) with scale :: _ -> let partial = scale 2 in print_int (partial (get ())) | [] -> ()
