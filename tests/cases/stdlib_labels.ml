(* Checks the modules whose functions take labels. *)
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let text = read_line ()
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

let () =
  let array = ArrayLabels.of_list floats in
  ArrayLabels.stable_sort array ~cmp:compare;
  ArrayLabels.blit ~src:array ~src_pos:0 ~dst:array ~dst_pos:1 ~len:2;
  ArrayLabels.fill array ~pos:5 ~len:1 (List.hd floats);
  show "array" (ArrayLabels.to_list (ArrayLabels.mapi (ArrayLabels.sub array ~pos:1 ~len:5) ~f:(fun i x -> x *. float i)));
  let matrix = ArrayLabels.make_matrix ~dimx:2 ~dimy:3 array.(0) in
  matrix.(1).(2) <- array.(6);
  show "matrix" (ArrayLabels.to_list (ArrayLabels.concat (ArrayLabels.to_list matrix)));
  let total, sums = ListLabels.fold_left_map floats ~init:0. ~f:(fun sum x -> (sum +. x, sum)) in
  show "sums" (total :: ListLabels.sort_uniq sums ~cmp:compare);
  show "products" (ListLabels.filter ~f:(fun x -> x > 0.) (ListLabels.map2 floats sums ~f:( *. )))

let () =
  let words = StringLabels.split_on_char text ~sep:',' in
  print_endline (StringLabels.concat ~sep:"/" (ListLabels.rev_map words ~f:StringLabels.capitalize_ascii));
  Printf.printf "%b %s\n" (StringLabels.starts_with text ~prefix:"red") (StringLabels.sub text ~pos:4 ~len:5);
  let bytes = BytesLabels.extend (BytesLabels.of_string text) ~left:(-4) ~right:2 in
  BytesLabels.fill bytes ~pos:(BytesLabels.length bytes - 2) ~len:2 '!';
  BytesLabels.blit_string ~src:text ~src_pos:0 ~dst:bytes ~dst_pos:1 ~len:3;
  print_endline (BytesLabels.to_string (BytesLabels.map bytes ~f:Char.uppercase_ascii));
  show "lengths" (StdLabels.List.map words ~f:(fun word -> float (StdLabels.String.length word)));
  show "init" (StdLabels.Array.to_list (StdLabels.Array.init 3 ~f:(List.nth floats)))

module Floats = MoreLabels.Set.Make (Float)
module By_float = MoreLabels.Map.Make (Float)

let () =
  let table = MoreLabels.Hashtbl.create 2 in
  List.iteri (fun i x -> MoreLabels.Hashtbl.replace table ~key:x ~data:(float i)) floats;
  MoreLabels.Hashtbl.filter_map_inplace table ~f:(fun ~key ~data -> if key < 0. then None else Some (key +. data));
  let map = MoreLabels.Hashtbl.fold table ~init:By_float.empty ~f:By_float.add in
  show "map" (By_float.fold map ~init:[] ~f:(fun ~key ~data list -> key :: data :: list));
  show "set" (Floats.elements (Floats.map (Floats.of_list floats) ~f:Float.abs))
