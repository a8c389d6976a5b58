(* Checks lines, blocks, binary ints, digests and marshalled values that straddle any buffer. *)
let attempt f = print_endline (try f () with End_of_file -> "end" | Failure m | Sys_error m -> m)

let () =
  for _ = 1 to 6 do Printf.printf "%d " (String.length (input_line stdin)) done;
  print_endline (Digest.to_hex (Digest.string (really_input_string stdin 150)));
  for _ = 1 to 20 do Printf.printf "%d " (input_binary_int stdin) done;
  print_endline (Digest.to_hex (Digest.channel stdin 200));
  for _ = 1 to 3 do Printf.printf "%d " (List.fold_left ( + ) 0 (input_value stdin)) done;
  print_endline (input_line stdin);
  attempt (fun () -> input_value stdin);
  attempt (fun () -> input_value stdin);
  attempt (fun () -> input_line stdin);
  close_in stdin;
  attempt (fun () -> input_line stdin);
  close_out stderr;
  attempt (fun () -> flush stderr; prerr_endline "lost"; "written");
  output_binary_int stdout 0x214f4b0a
