(* Checks Set, Map and the functor of Hashtbl, with floats as keys and as data. *)
let floats = List.map float_of_string (String.split_on_char ' ' (read_line ()))
let show name list = Printf.printf "%s: %s\n" name (String.concat " " (List.map string_of_float list))

module Floats = Set.Make (Float)
module By_int = Map.Make (Int)
module Table = Hashtbl.Make (Float)

let () =
  let set = Floats.of_list floats in
  let doubled = Floats.map (fun x -> x *. 2.) (Floats.add 4. set) in
  let show name set = show name (Floats.elements set) in
  show "union" (Floats.union set doubled);
  show "inter" (Floats.inter set doubled);
  show "diff" (Floats.diff set doubled);
  let below, is_present, above = Floats.split (List.hd floats) set in
  show "below" below;
  show "above" (Floats.filter_map (fun x -> if x > 10. then None else Some (-.x)) above);
  show "from" (Floats.of_seq (Floats.to_seq_from 0. set));
  Printf.printf "%b %b %b %d %g %g\n" is_present (Floats.subset below set) (Floats.disjoint below above)
    (Floats.cardinal set) (Floats.max_elt set) (Floats.find_first (fun x -> x > 1.) set);
  (* The interface promises the same set when nothing changes. *)
  Printf.printf "%b %b\n" (Floats.add (List.hd floats) set == set) (Floats.remove 99. set == set)

let () =
  let add map x = By_int.update (truncate x mod 3) (fun old -> Some (x +. Option.value old ~default:0.)) map in
  let map = List.fold_left add By_int.empty floats in
  let show name map = show name (List.concat_map (fun (key, x) -> [ float key; x ]) (By_int.bindings map)) in
  show "sums" map;
  let even, odd = By_int.partition (fun key _ -> key land 1 = 0) map in
  show "union" (By_int.union (fun _ a b -> Some (a *. b)) even map);
  show "merge" (By_int.merge (fun _ a b -> if b = None then a else None) map odd);
  show "mapi" (By_int.mapi (fun key x -> x -. float key) map);
  let key, x = By_int.min_binding map in
  Printf.printf "%b %b\n" (By_int.add key x map == map) (By_int.equal Float.equal map even)

let () =
  let table = Table.create 1 in
  List.iteri (fun i x -> Table.add table x (x *. float i)) floats;
  let copy = Table.copy table in
  Table.remove table (List.hd floats);
  show "all" (Table.find_all copy (List.hd floats) @ Table.find_all table (List.hd floats));
  show "values" (List.sort compare (List.of_seq (Table.to_seq_values table)))
