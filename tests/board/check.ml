(* What the programs here share. *)

let say format = Printf.printf ("%Ld ms: " ^^ format ^^ "\n") (Riot.Timer.now_ms ())

let refused f =
  match f () with
  | _ -> print_endline "accepted"
  | exception Invalid_argument message -> Printf.printf "Invalid_argument: %s\n" message
  | exception Riot.Busy message -> Printf.printf "Busy: %s\n" message
  | exception Riot.Closed message -> Printf.printf "Closed: %s\n" message
