let () =
  let n = read_int () in
  Printf.printf "%s %d %.2f\n" "read" n (float_of_int n /. 8.)
