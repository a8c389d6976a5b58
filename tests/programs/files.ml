(* Uses every operation on files, in an empty current directory. *)
let attempt name f =
  Printf.printf "%s: %s\n" name (match f () with _ -> "done" | exception Sys_error m -> m | exception End_of_file -> "end")

let write ?(flags = [ Open_trunc ]) path text =
  let oc = open_out_gen (Open_wronly :: Open_creat :: flags) 0o644 path in
  output_string oc text;
  close_out oc

let read path =
  let ic = open_in_bin path in
  Fun.protect ~finally:(fun () -> close_in ic) (fun () -> really_input_string ic (in_channel_length ic))

let list path = print_endline (String.concat " " (List.sort compare (Array.to_list (Sys.readdir path))))

let () =
  write "log" "a long first version\n";
  write "log" "one\n";
  write ~flags:[ Open_append ] "log" (String.make 200 'x' ^ "\nthree");
  write ~flags:[] "log" "ON";
  let ic = open_in "log" in
  let first = input_line ic in
  Printf.printf "%s %d %d\n" first (pos_in ic) (in_channel_length ic);
  Printf.printf "%d\n" (String.length (input_line ic));
  seek_in ic 2;
  Printf.printf "%c\n" (input_char ic);
  LargeFile.seek_in ic 205L;
  print_endline (input_line ic);
  attempt "past the end" (fun () -> input_char ic);
  close_in ic;
  close_in ic;
  let other = open_out_bin "values" in
  (* It has the descriptor that [ic] had. *)
  attempt "closed input" (fun () -> input_char ic);
  output_binary_int other 0;
  output_value other (List.init 100 string_of_int);
  let size = pos_out other in
  seek_out other 0;
  output_binary_int other size;
  flush other;
  Printf.printf "%d %d\n" (out_channel_length other) (String.length (read "values"));
  close_out other;
  attempt "closed output" (fun () -> output_char other 'x'; flush other);
  let ic = open_in_bin "values" in
  let size = input_binary_int ic in
  let items : string list = input_value ic in
  Printf.printf "%d %s %b\n" size (List.nth items 99) (pos_in ic = size);
  close_in ic;
  print_endline (Digest.to_hex (Digest.file "log"));
  Sys.mkdir "folder" 0o755;
  for i = 1 to 40 do write (Printf.sprintf "folder/%d" i) "" done;
  Sys.rename "log" "folder/7";
  list ".";
  list "folder";
  Printf.printf "%b %b %b %d\n" (Sys.file_exists "log") (Sys.is_directory "folder") (Sys.is_directory "values")
    (String.length (read "folder/7"));
  attempt "missing" (fun () -> open_in "log");
  attempt "nul" (fun () -> open_in "values\000");
  attempt "exclusive" (fun () -> write ~flags:[ Open_excl ] "values" "");
  attempt "folder as file" (fun () -> open_out "folder");
  attempt "file as folder" (fun () -> Sys.readdir "values");
  attempt "rename" (fun () -> Sys.rename "log" "other");
  attempt "remove" (fun () -> Sys.remove "log");
  attempt "mkdir" (fun () -> Sys.mkdir "folder" 0o755);
  attempt "rmdir" (fun () -> Sys.rmdir "folder");
  Array.iter (fun name -> Sys.remove (Filename.concat "folder" name)) (Sys.readdir "folder");
  Sys.rmdir "folder";
  Sys.remove "values";
  list "."
