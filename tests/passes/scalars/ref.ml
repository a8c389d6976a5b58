(* A local ref is a variable. *)
let get () = input_byte stdin
let () = let n = get () in let sum = ref n in for i = 1 to n do sum := !sum + i done; print_int !sum
