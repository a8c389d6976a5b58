(* File names of up to 31 bytes stay distinct and are listed as they were given. *)
let write name text = let o = open_out_bin name in output_string o text; close_out o
let read name =
  let i = open_in_bin name in
  let text = really_input_string i (in_channel_length i) in
  close_in i; text
let () = List.iter (fun name -> try write name name with Sys_error e -> print_endline e)
    ["day 1.csv"; "day 2.csv"; "settings.json"];
  print_endline (read "day 1.csv");
  let names = Sys.readdir "." in Array.sort compare names; Array.iter print_endline names
let () = exit 0
