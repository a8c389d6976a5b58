open Timing

let table keys =
  let table = Hashtbl.create 8 in
  List.iteri (fun i key -> Hashtbl.replace table key i) keys;
  table

let build keys size = let keys = keys size in fun () -> Hashtbl.length (table keys)

let find keys size =
  let keys = keys size in
  let table = table keys in
  fun () -> List.fold_left (fun sum key -> sum + Hashtbl.find table key) 0 keys

let () =
  main
    [ ("replace_int", build ints);
      ("replace_string", build words);
      ("find_int", find ints);
      ("find_string", find words);
      ("find_pair", find (fun size -> List.map (fun i -> (i, i + 1)) (ints size)));
      ("fold", fun size -> let t = table (ints size) in fun () -> Hashtbl.fold (fun k v s -> k + v + s) t 0) ]
