(* Checks that comparing, hashing, marshalling and collecting take no C stack for each level.
   As firmware, the C stack is a few kilobytes. *)
(* test: memory=14M heavy *)
type tree = Leaf | Node of tree * int * tree

let rec grow step n t = if n = 0 then t else grow step (n - 1) (step n t)

let check name step empty depth =
  let a = grow step depth empty in
  Gc.full_major ();
  let same, shorter =
    let b = grow step depth empty in
    (compare a b, a = b), compare a (grow step (depth - 1) empty)
  in
  let text = Marshal.to_string a [] in
  let copy = Marshal.from_string text 0 in
  Gc.compact ();
  Printf.printf "%s: %d %b %d, hash %d %d, %d bytes, %b\n" name (fst same) (snd same) shorter (Hashtbl.hash a)
    (Hashtbl.hash_param 1000 1000 copy) (String.length text) (a = copy)

let () =
  let depth = read_int () in
  check "list" (fun n l -> n :: l) [] depth;
  check "left" (fun n t -> Node (t, n, Leaf)) Leaf depth;
  check "right" (fun n t -> Node (Leaf, n, t)) Leaf depth;
  check "zigzag" (fun n t -> if n land 1 = 0 then Node (Leaf, n, t) else Node (t, n, Leaf)) Leaf depth
