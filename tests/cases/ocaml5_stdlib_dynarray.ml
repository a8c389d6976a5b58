(* Checks Dynarray with floats, which it keeps boxed, and with other elements. *)
let early = Dynarray.of_list [ 0.25; 0.75 ]
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))
let dump name array = show name (Dynarray.to_list array)

let () =
  let array = Dynarray.of_array (Array.of_list floats) in
  let copy = Dynarray.copy array in
  Dynarray.append array early;
  Dynarray.append_array early [| Dynarray.get copy 1 |];
  Dynarray.append_seq early (Dynarray.to_seq_rev copy);
  Dynarray.set copy 0 (Dynarray.pop_last array);
  dump "array" array;
  dump "copy" copy;
  dump "early" (Dynarray.copy early);
  Dynarray.blit ~src:copy ~src_pos:1 ~dst:array ~dst_pos:6 ~len:4;
  Dynarray.fit_capacity array;
  show "blit" (Array.to_list (Dynarray.to_array array));
  dump "mapi" (Dynarray.mapi (fun i x -> x *. float i) copy);
  dump "filter" (Dynarray.filter (fun x -> x > 1.) copy);
  Dynarray.truncate array 3;
  Dynarray.set_capacity array 20;
  Dynarray.add_last array (Dynarray.fold_left ( +. ) 0. copy);
  dump "truncate" array;
  Printf.printf "%d %b %d\n" (Dynarray.capacity array) (Dynarray.mem 8. array) (Dynarray.compare Float.compare array copy);
  (try Dynarray.iter (Dynarray.add_last array) array with Invalid_argument _ -> print_endline "changed while read");
  try print_float (Dynarray.get array 15) with Invalid_argument _ -> print_endline "no such element"

let () =
  let adders = Dynarray.init 3 (fun i x -> x +. List.nth floats i) in
  let pairs = Dynarray.map (fun add -> (Int64.of_float (add 1.), add 2.)) (Dynarray.copy adders) in
  Dynarray.iter (fun (whole, x) -> Printf.printf "%Ld %g\n" whole x) pairs;
  dump "back" (Dynarray.filter_map (fun (whole, x) -> if whole > 0L then Some x else None) pairs);
  Dynarray.reset pairs;
  Printf.printf "%b\n" (Dynarray.pop_last_opt pairs = None)
