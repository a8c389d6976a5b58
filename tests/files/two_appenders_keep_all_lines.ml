(* A file that is open twice for appending keeps every line that was flushed. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let append () = open_out_gen [Open_wronly; Open_append; Open_creat] 0o644 "log"
let () = let steady = append () in
  output_string steady "boot\n"; flush steady;
  let once = append () in output_string once "alarm\n"; close_out once;
  output_string steady "sample\n"; close_out steady;
  print_string (read "log")
let () = exit 0
