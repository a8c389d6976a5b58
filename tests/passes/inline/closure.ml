(* A function that gets a closure goes, and the closure with it. *)
let get () = input_byte stdin
let both f a b = f a + f b
let () = let k = get () in print_int (both (fun x -> x * k) 2 (get ()))
