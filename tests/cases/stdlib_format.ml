(* Checks Format with a margin and values that come from the input. *)
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let margin = read_int ()

type tree = Leaf of float | Node of tree list
type Format.stag += Level of float

let rec tree = function [] -> Node [] | x :: rest -> Node [ Leaf x; tree rest; Leaf (-.x) ]
let comma out () = Format.fprintf out ",@ "

let rec print out = function
  | Leaf x -> Format.pp_print_float out x
  | Node trees -> Format.fprintf out "@[<hv 1>(%a)@]" (Format.pp_print_list ~pp_sep:comma print) trees

let () =
  Format.set_margin margin;
  Format.printf "%a@." print (tree floats);
  Format.printf "@[<hov 2>%a@]@." Format.pp_print_text (String.concat " then " (List.map (Format.sprintf "%.2f") floats));
  let later = List.map (Format.dprintf "<%6.2f>@,") floats in
  Format.printf "@[<v>%t@]@." (fun out -> List.iteri (fun i item -> if i < 3 then item out) later);
  Format.kasprintf print_endline "%a" (Format.pp_print_option Format.pp_print_float) (List.nth_opt floats 2)

let () =
  let buffer = Buffer.create 8 in
  let out = Format.formatter_of_buffer buffer in
  let mark_open_stag = function Level x -> Printf.sprintf "[%g:" x | _ -> "[" in
  Format.pp_set_formatter_stag_functions out
    { (Format.pp_get_formatter_stag_functions out ()) with mark_open_stag; mark_close_stag = (fun _ -> "]") };
  Format.pp_set_mark_tags out true;
  List.iter (fun x -> Format.pp_open_stag out (Level x); Format.pp_print_bool out (x > 1.); Format.pp_close_stag out ()) floats;
  Format.fprintf out "@{<plain>%d@}@." margin;
  print_string (Buffer.contents buffer)
