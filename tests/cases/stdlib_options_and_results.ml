(* Checks Option, Result, Either and Unit, around floats. *)
let words = String.split_on_char ' ' (read_line ())
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))
let options = List.map float_of_string_opt words
let results = List.map2 (fun word -> Option.to_result ~none:word) words options
let eithers = List.map (Result.fold ~ok:Either.left ~error:Either.right) results

let () =
  let root x = if x < 0. then None else Some (x *. x) in
  show "bind" (List.concat_map (fun x -> Option.to_list (Option.bind x root)) options);
  show "join" (List.map (fun x -> Option.value (Option.join (Option.map root x)) ~default:(-1.)) options);
  show "sort" (List.map (Option.fold ~none:0. ~some:Fun.id) (List.sort (Option.compare Float.compare) options));
  try List.iter (fun x -> Printf.printf "%g " (Option.get x)) options with Invalid_argument text -> print_endline text

let () =
  let positive x = if x > 0. then Result.ok x else Result.error "negative" in
  let checked = List.map (fun x -> Result.map_error String.length (Result.bind x positive)) results in
  show "ok" (List.filter_map Result.to_option (List.map (Result.map Float.neg) checked));
  List.iter (Result.iter_error (Printf.printf "%d ")) (List.sort (Result.compare ~ok:compare ~error:compare) checked);
  Printf.printf "%b\n" (Result.equal ~ok:Float.equal ~error:String.equal (List.hd results) (Ok 2.5))

let () =
  let numbers, others = List.partition_map (Either.map ~left:Float.abs ~right:String.uppercase_ascii) eithers in
  show (String.concat "" others) numbers;
  show "left" (List.filter_map Either.find_left (List.sort (Either.compare ~left:compare ~right:compare) eithers));
  let units = List.map (Either.iter ~left:print_float ~right:print_string) eithers in
  Printf.printf " %s %d %b\n"
    (String.concat "" (List.map Unit.to_string units))
    (Unit.compare (List.hd units) ())
    (List.for_all (Unit.equal ()) units)
