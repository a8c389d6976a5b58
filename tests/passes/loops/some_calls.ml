(* Other calls of it stay calls. *)
let get () = input_byte stdin
let rec count n sum = if n < 2 then sum + 1 else count (n - 1) (count (n - 2) sum)
let () = print_int (count (get ()) 0)
