(* Reads an INI file with Astring's substrings, sets and maps. *)
(* test: library=astring/astring.cma *)
open Astring

let rec read section settings =
  match String.trim (read_line ()) with
  | exception End_of_file -> settings
  | line when String.is_prefix ~affix:"[" line -> read (String.trim ~drop:(fun c -> c = '[' || c = ']') line) settings
  | line -> (
      match String.cut ~sep:"=" (String.take ~sat:(( <> ) '#') line) with
      | None -> read section settings
      | Some (key, value) ->
          let values = List.map (fun v -> String.trim v) (String.cuts ~empty:false ~sep:"," value) in
          read section (String.Map.add (section ^ "." ^ String.Ascii.lowercase (String.trim key)) values settings))

let () =
  let settings = read "" String.Map.empty in
  let quantity text =
    let digits, unit = String.Sub.span ~sat:Char.Ascii.is_digit (String.sub text) in
    match String.Sub.to_int digits with
    | Some n -> strf "%d<%a>" n String.Sub.pp unit
    | None -> String.Ascii.escape_string text
  in
  String.Map.iter (fun key values -> Format.printf "%s = %s@." key (String.concat ~sep:" / " (List.map quantity values))) settings;
  let words = String.Map.fold (fun _ values -> String.Set.(union (of_list (List.concat_map (fun v -> String.fields v) values)))) settings String.Set.empty in
  Format.printf "%a@." String.Set.dump words
