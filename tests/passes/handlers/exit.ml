(* The loop is left by a jump, and needs no handler. *)
let get () = input_byte stdin
let () =
  let limit = get () and total = ref 0 in
  (try List.iter (fun x -> if x > limit then raise Exit; total := !total + x) [ 1; 2; 4 ] with Exit -> ());
  print_int !total
