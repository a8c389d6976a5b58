(* The product is the same in every turn. *)
let get () = input_byte stdin
let () =
  let n = get () and total = ref 0 in
  for i = 1 to get () do total := !total lxor (i + (n * n)) done;
  print_int !total
