(* Copies toploop.cmi from the folder given, without its list of the compiler's other interfaces.
   Those have names such as Config and Types, which an application must be free to use.
   The file is a magic number and three marshalled values, of which that list is the second. *)
let () =
  let input = open_in_bin (Filename.concat Sys.argv.(1) "toploop.cmi") in
  let file = Bytes.of_string (really_input_string input (in_channel_length input)) in
  let after at = at + Marshal.total_size file at in
  let list_at = after (String.length "Caml1999I030") in
  let imports : (string * Digest.t option) list = Marshal.from_bytes file list_at in
  let copy = open_out_bin "toploop.cmi" in
  output copy file 0 list_at;
  output_value copy (List.filter (fun (name, _) -> name = "Toploop") imports);
  output copy file (after list_at) (Bytes.length file - after list_at);
  close_out copy
