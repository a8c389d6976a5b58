(* OCaml's own compiler, from compiler-libs. Standard input holds files, each as a line with its
   name and length and then its bytes. The last is compiled, and the results go to standard output. *)

let rec unpack last =
  match Scanf.sscanf (input_line stdin) "%s %d" (fun name length -> (name, length)) with
  | exception End_of_file -> last
  | name, length ->
      let file = open_out_bin name in
      output_string file (really_input_string stdin length);
      close_out file;
      unpack name

let show name =
  let file = open_in_bin name in
  let length = in_channel_length file in
  Printf.printf "%s %d\n%s\n" name length (really_input_string file length);
  close_in file

let () =
  let source_file = unpack "" in
  let output_prefix = Filename.remove_extension source_file in
  Clflags.no_std_include := true;
  Compile.implementation ~start_from:Parsing ~source_file ~output_prefix;
  List.iter (fun extension -> show (output_prefix ^ extension)) [ ".cmi"; ".cmo" ]
