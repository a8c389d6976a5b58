(* Checks Iarray, Pair and Repr with floats. *)
let early : float iarray = [| 0.25; 0.75 |]
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))
let dump name array = show name (Iarray.to_list array)

let () =
  let array = Iarray.of_list floats in
  let sorted = Iarray.stable_sort Repr.compare array in
  dump "sorted" sorted;
  dump "concat" (Iarray.concat [ early; Iarray.sub array ~pos:2 ~len:3; Iarray.append early [||] ]);
  dump "map2" (Iarray.map2 Repr.max array sorted);
  let total, sums = Iarray.fold_left_map (fun sum x -> (sum +. x, sum)) 0. array in
  dump (string_of_float total) sums;
  let copy = Iarray.to_array early in
  copy.(0) <- total;
  dump "copies" (Iarray.append early (Iarray.of_array copy));
  let pairs = Iarray.map (fun pair -> Pair.map_fst truncate (Pair.swap pair)) (Iarray.combine array sorted) in
  let wholes, rest = Iarray.split (Iarray.sort (Pair.compare Int.compare Float.compare) pairs) in
  dump "split" (Iarray.mapi (fun i x -> Pair.fold ( +. ) (Pair.map float Float.neg (Iarray.get wholes i, x))) rest);
  Printf.printf "%b %b %d\n" (Iarray.mem 8. array) (Iarray.equal Repr.equal array sorted)
    (Option.get (Iarray.find_index (fun x -> x > 10.) array))

let () =
  let x = List.hd floats in
  let pair = Pair.make x (List.nth floats 4) in
  Printf.printf "%b %b %b %g\n" (Repr.phys_equal (Pair.fst pair) x) (Pair.fold Repr.phys_equal pair)
    (Pair.fold Repr.equal pair) (Repr.min x (List.nth floats 1))
