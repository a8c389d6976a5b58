open Timing

module Ints = Map.Make (Int)
module Words = Map.Make (String)

let of_keys = List.fold_left (fun map key -> Ints.add key key map) Ints.empty
let on_map f size = let keys = ints size in let map = of_keys keys in fun () -> f map keys

let () =
  main
    [ ("add", on_map (fun _ keys -> Ints.cardinal (of_keys keys)));
      ("find", on_map (fun map -> List.fold_left (fun sum key -> sum + Ints.find key map) 0));
      ("remove", on_map (fun map keys -> Ints.cardinal (List.fold_left (Fun.flip Ints.remove) map keys)));
      ("fold", on_map (fun map _ -> Ints.fold (fun k v sum -> k + v + sum) map 0));
      ("find_string", fun size ->
        let keys = words size in
        let map = List.fold_left (fun map key -> Words.add key 1 map) Words.empty keys in
        fun () -> List.fold_left (fun sum key -> sum + Words.find key map) 0 keys) ]
