(* Keeps a given number of bytes live and replaces them at random, so that neighbours in the data
   are not neighbours in the heap: as a balanced tree, or as an array of the smallest blocks. *)

module Tree = Map.Make (Int)

let state = ref 1

let random bound =
  state := ((!state * 1103515) + 12345) land 0x3FFFFFFF;
  (!state lsr 8) mod bound

let tree bytes =
  let size = bytes / 24 and tree = ref Tree.empty in
  for key = 0 to size - 1 do
    tree := Tree.add key key !tree
  done;
  for value = 1 to 1000 do
    tree := Tree.add (random size) value !tree
  done;
  Tree.fold (fun _ value sum -> sum + value) !tree 0

let array bytes =
  let size = bytes / 12 in
  let array = Array.init size Option.some in
  for value = 1 to 10_000 do
    array.(random size) <- Some value
  done;
  Array.fold_left (fun sum item -> sum + Option.get item) 0 array

let () =
  let fill = if read_line () = "tree" then tree else array in
  print_int (fill (read_int ()))
