(* The loop's range proves the first index to be within bounds, but not the second. *)
let get () = input_byte stdin
let () =
  let items = Array.make (get ()) 1 and total = ref 0 in
  for i = 0 to Array.length items - 1 do total := !total + items.(i) + items.(i * i / 2) done;
  print_int !total
