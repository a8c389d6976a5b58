(* An option that is made and then matched goes. *)
let get () = input_byte stdin
let half n = if n land 1 = 0 then Some (n / 2) else None
let () = match half (get ()) with Some n -> print_int n | None -> print_char '-'
