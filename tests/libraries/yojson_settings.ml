(* Parses, queries, rewrites and prints a JSON document. *)
(* test: library=yojson/yojson.cma *)
open Yojson.Safe

let rec scale factor : t -> t = function
  | `Int n -> `Int (n * factor)
  | `Float x -> `Float (x *. float factor)
  | `List items -> `List (List.map (scale factor) items)
  | `Assoc fields -> `Assoc (List.map (fun (key, value) -> (key, scale factor value)) fields)
  | other -> other

let () =
  let document = from_channel stdin in
  let nodes = Util.(document |> member "nodes" |> to_list) in
  List.iter (fun node -> Printf.printf "%s: %d\n" Util.(member "name" node |> to_string) (List.length (Util.keys node))) nodes;
  let scaled = sort (scale (List.length nodes) document) in
  print_endline (pretty_to_string scaled);
  let text = to_string scaled in
  Printf.printf "%s\n%b\n" text (equal scaled (from_string text));
  try ignore (from_string (String.sub text 0 40)) with Yojson.Json_error message -> print_endline message
