(* Renaming a folder into itself fails and leaves the folder in place. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let () = Sys.mkdir "data" 0o755; write "data/key" "precious";
  (match Sys.rename "data" "data/old" with () -> print_endline "renamed" | exception Sys_error e -> print_endline e);
  Printf.printf "[%s]\n" (String.concat "," (Array.to_list (Sys.readdir ".")))
let () = exit 0
