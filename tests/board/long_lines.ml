(* Only a line of more than 1,024 bytes comes in pieces. *)

let _ = Riot.Console.on_line (fun line -> Printf.printf "%d\n" (String.length line))
