open Timing

let below size = Seq.unfold (fun i -> if i < size then Some (i, i + 1) else None) 0
let sum = Seq.fold_left ( + ) 0

let () =
  main
    [ ("map_filter", fun size () -> below size |> Seq.map scrambled |> Seq.filter (fun x -> x > 99) |> sum);
      ("flat_map", fun size () -> below (size / 4) |> Seq.flat_map (fun _ -> below 4) |> sum);
      ("of_list", fun size -> let l = ints size in fun () -> List.hd (List.of_seq (List.to_seq l)));
      ("lazy", fun size () ->
        total size (fun i -> let l = lazy (scrambled i) in Lazy.force l + Lazy.force l)) ]
