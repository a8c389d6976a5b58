(* A closure that comes out of a call is called directly. *)
let get () = input_byte stdin
let rec adder n = if n > 9 then (let f = adder (n - 1) in print_int n; f) else let k = n * n in fun x -> x + k
let () = let add = adder (get ()) in print_int (add (get ()))
