(* Answers each line in capitals. It needs nothing but the Stdlib. *)

let () =
  print_endline "Type a line.";
  try
    while true do
      print_endline (String.uppercase_ascii (read_line ()))
    done
  with End_of_file -> ()
