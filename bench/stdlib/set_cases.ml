open Timing

module Ints = Set.Make (Int)

let on_sets f size =
  let a = Ints.of_list (ints size) and b = Ints.of_list (List.init size (( * ) 3)) in
  fun () -> f a b

let () =
  main
    [ ("of_list", fun size -> let l = ints size in fun () -> Ints.cardinal (Ints.of_list l));
      ("mem", on_sets (fun a b -> Ints.fold (fun x n -> if Ints.mem x b then n + 1 else n) a 0));
      ("union", on_sets (fun a b -> Ints.cardinal (Ints.union a b)));
      ("diff", on_sets (fun a b -> Ints.cardinal (Ints.diff a b))) ]
