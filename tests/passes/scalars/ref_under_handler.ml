(* A ref that a handler may read after a change stays a block, and another does not. *)
let get () = input_byte stdin
let () =
  let n = get () in
  let seen = ref n and other = ref n in
  (try incr seen; ignore (1 / (n - 3)) with _ -> ());
  if n > 1 then incr other;
  print_int (!seen + !other)
