(* Open_append writes at the end even after a seek, and does not create a file. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let () = write "log" "one\n";
  let o = open_out_gen [Open_wronly; Open_append] 0o644 "log" in
  seek_out o 0; output_string o "two\n"; close_out o; print_string (read "log");
  try close_out (open_out_gen [Open_wronly; Open_append] 0o644 "absent"); print_endline "created"
  with Sys_error e -> print_endline e
let () = exit 0
