open Timing

let on_two make size =
  let a = make size and b = make size in
  fun () -> compare a b + Bool.to_int (a = b)

let rec tree size = if size < 2 then `Leaf size else `Node (tree (size / 2), size, tree (size / 2))

let () =
  main
    [ ("ints", on_two (fun size -> Array.init size scrambled));
      ("strings", on_two words);
      ("floats", on_two (fun size -> Array.init size float));
      ("boxed", on_two (fun size -> List.init size (fun i -> (Int32.of_int i, float i))));
      ("tree", on_two tree);
      ("hash_tree", fun size -> let t = tree size in fun () -> Hashtbl.hash t) ]
