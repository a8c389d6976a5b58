(* Closures that capture values count by their code. *)
let get () = input_byte stdin
let rec total f n = if n = 0 then 0 else f n + total f (n - 1)
let () = let n = get () in print_int (total (fun x -> x * n) n + total (fun x -> x + n) n)
