(* Checks Float, its arrays, Complex and Int. Every result is exact, or printed with few digits. *)
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

let () =
  show "round" (List.map Float.round floats @ List.map Float.trunc floats);
  show "rem" (List.map (fun x -> Float.copy_sign (Float.rem x 2.) (-.x)) floats);
  show "parts" (List.concat_map (fun x -> let m, e = Float.frexp x in [ m; Float.ldexp 1. e; fst (Float.modf x) ]) floats);
  let low, high = Float.min_max (List.nth floats 0) (List.nth floats 1) in
  Printf.printf "%g %g %h %g %b %b\n" low high (Float.succ high) (Float.max_num Float.nan low) (Float.sign_bit low)
    (Float.is_integer (low *. 4.))

let () =
  let array = Float.Array.of_list floats in
  let sorted = Float.Array.copy array in
  Float.Array.stable_sort Float.compare sorted;
  show "sorted" (Float.Array.to_list sorted);
  let both = Float.Array.concat [ Float.Array.sub array 1 2; Float.Array.map2 ( +. ) array sorted ] in
  Float.Array.blit both 0 both 1 3;
  Float.Array.fill both 6 2 (Float.Array.fold_left Float.max 0. array);
  show "both" (Array.to_list (Float.Array.map_to_array Fun.id both));
  let labelled = Float.ArrayLabels.map_from_array ~f:float (Array.init 3 (fun i -> i * List.length floats)) in
  Printf.printf "%b %b\n" (Float.Array.mem 8. array) (Float.ArrayLabels.mem_ieee 7. ~set:labelled)

let () =
  let numbers = List.map2 (fun re im -> { Complex.re; im }) floats (List.rev floats) in
  let print { Complex.re; im } = Printf.printf "%.4f%+.4fi " re im in
  let product = List.fold_left Complex.mul Complex.one numbers and z = List.hd numbers in
  List.iter print [ product; List.fold_left Complex.add Complex.i numbers; Complex.sub (Complex.conj z) (Complex.neg z) ];
  List.iter print [ Complex.div product z; Complex.inv z; Complex.sqrt z; Complex.exp z; Complex.log z; Complex.pow z z ];
  print (Complex.polar (Complex.norm z) (Complex.arg z));
  Printf.printf "%g\n" (Complex.norm2 z)

let () =
  let describe n =
    List.map Int.to_string
      [ Int.abs n; Int.rem n 3; Int.div n 2; Int.shift_right_logical n 28; Int.logxor n 5; Int.add Int.max_int n; Int.min n 1 ]
  in
  List.iter (fun x -> print_endline (String.concat " " (describe (Int.of_float x)))) floats
