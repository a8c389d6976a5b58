(* Sys.rename replaces a file that exists, so the recipe for saving a setting works twice. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let save text = write "period.new" text; Sys.rename "period.new" "period"
let () = List.iter (fun text ->
  (try save text with Sys_error e -> print_endline e); print_endline (read "period")) ["10"; "20"]
let () = exit 0
