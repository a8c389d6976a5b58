(* Formats that Printf never builds, an empty block, and an empty write to a closed channel. *)
external format_float : string -> float -> string = "caml_format_float"

let () =
  let x = float_of_string (input_line stdin) in
  List.iter
    (fun format -> print_endline (format_float format x))
    [ "%.2f V"; "v=%8.2e%%"; "100%% of %-7g is 5."; "%+.03f"; "%lf" ];
  let empty = Obj.new_block 3 (truncate x - 1) in
  print_endline (string_of_bool (Obj.with_tag 0 empty == Obj.repr [||]));
  close_out stderr;
  prerr_string "";
  print_endline "no exception"
