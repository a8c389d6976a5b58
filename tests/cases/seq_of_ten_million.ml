(* Checks that folding a long sequence keeps no element alive. *)
(* test: memory=4K heavy *)
let rec range i n () = if i >= n then Seq.Nil else Seq.Cons (i, range (i + 1) n)

let () =
  let n = read_int () in
  let items = range 0 n |> Seq.map (fun i -> (i, i * 3)) |> Seq.filter (fun (i, _) -> i land 7 <> 0) in
  print_int (Seq.fold_left (fun sum (i, j) -> ((sum * 31) + i + j) land 0xffffff) 0 items);
  print_newline ()
