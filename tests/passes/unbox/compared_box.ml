(* A float that is compared physically keeps its box, and another does not. *)
let get () = input_byte stdin
let () =
  let n = get () in
  let first = float n in
  let kept = if n > 2 then first else first +. 1. and free = if n > 4 then first *. 2. else first -. 1. in
  print_int (truncate (kept +. free)); if kept == first then print_char '=';
  if n > 3 then print_int (Hashtbl.hash free)
