let () = Printf.printf "%s %d\n" "read" (read_int ())
