(* An exception that may go further is raised in earnest, for its backtrace. Only that path has the handler. *)
let get () = input_byte stdin
let () =
  let n = get () in
  print_int (try if n > 2 then raise Exit else n with e -> if n > 4 then raise e else 0)
