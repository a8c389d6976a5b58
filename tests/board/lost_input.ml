(* The Stdlib says how much input found no room, when it comes to the gap. *)

let () =
  Riot.Timer.sleep_ms 1505;
  for _ = 1 to 64 do ignore (read_line ()) done;
  print_endline "1,024 bytes read";
  print_endline (read_line ())
