open Timing

let on_list f size = let list = ints size in fun () -> f list

let () =
  main
    [ ("map", on_list (fun l -> List.hd (List.map succ l)));
      ("fold_left", on_list (List.fold_left ( + ) 0));
      ("rev_append", on_list (fun l -> List.hd (List.rev l @ l)));
      ("filter", on_list (fun l -> List.length (List.filter (fun x -> x land 1 = 0) l)));
      ("sort", on_list (fun l -> List.hd (List.sort compare l)));
      ("mem", on_list (fun l -> Bool.to_int (List.mem (-1) l)));
      ("equal", fun size -> let a = ints size and b = ints size in fun () -> Bool.to_int (a = b));
      ("assoc", fun size ->
        let pairs = List.mapi (fun i word -> (word, i)) (words size) in
        let last = List.nth (words size) (size - 1) in
        fun () -> List.assoc last pairs) ]
