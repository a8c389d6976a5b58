(* What is written to an open file after it was renamed is in the renamed file. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let () = let log = open_out "log" in
  output_string log "first\n"; flush log;
  Sys.rename "log" "log.1";
  output_string log "second\n"; close_out log;
  print_string (read "log.1")
let () = exit 0
