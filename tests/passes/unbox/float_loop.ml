(* A float goes round a loop without its box, and gets one after it. *)
let get () = input_byte stdin
let () = let n = get () in let sum = ref (float n) in for i = 1 to n do sum := !sum +. float i done; print_int (Hashtbl.hash !sum)
