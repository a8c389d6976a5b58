(* Checks Filename and Uchar. *)
let words () = String.split_on_char ' ' (read_line ())

let describe path =
  Printf.printf "%s | %s | %s | %s | %s | %s | %b %b\n" (Filename.dirname path) (Filename.basename path)
    (Filename.extension path) (Filename.remove_extension path)
    (Option.value (Filename.chop_suffix_opt ~suffix:".gz" path) ~default:"-")
    (Filename.concat path Filename.parent_dir_name)
    (Filename.is_relative path) (Filename.is_implicit path);
  try print_endline (Filename.chop_extension path) with Invalid_argument text -> print_endline text

let () =
  let paths = words () in
  List.iter describe paths;
  print_endline (Filename.quote_command "cat" ~stdout:(List.hd paths) (List.tl paths))

let encode code =
  let character = if Uchar.is_valid code then Uchar.of_int code else Uchar.rep in
  let buffer = Buffer.create 4 in
  Buffer.add_utf_8_uchar buffer character;
  Buffer.add_utf_16be_uchar buffer (Uchar.succ character);
  Buffer.add_utf_16le_uchar buffer (Uchar.pred character);
  Printf.printf "U+%04X %S %C %d\n" (Uchar.to_int character) (Buffer.contents buffer)
    (if Uchar.is_char character then Uchar.to_char character else '?')
    (Uchar.compare character Uchar.bom)

let () = List.iter (fun word -> encode (int_of_string word)) (words ())
