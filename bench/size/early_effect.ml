(* Linked first, this ends initialisation at build time before the program's own modules start. *)

let () = print_endline "start"
