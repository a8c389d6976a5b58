open Timing

let on_array f size = let array = Array.init size scrambled in fun () -> f array

let () =
  main
    [ ("make", fun size () -> (Array.make size size).(size / 2));
      ("init", fun size () -> (Array.init size succ).(size / 2));
      ("map", on_array (fun a -> (Array.map succ a).(1)));
      ("fold_left", on_array (Array.fold_left ( + ) 0));
      ("append", on_array (fun a -> (Array.append a a).(1)));
      ("blit", on_array (fun a -> Array.blit a 0 a 1 (Array.length a - 1); a.(3)));
      ("blit_boxed", fun size ->
        let a = Array.of_list (words size) in
        fun () -> Array.blit a 1 a 0 (size - 1); String.length a.(0));
      ("fill", on_array (fun a -> Array.fill a 1 (Array.length a - 1) a.(0); a.(2)));
      ("sort", on_array (fun a -> let a = Array.copy a in Array.sort Int.compare a; a.(1)));
      ("to_list", on_array (fun a -> List.hd (Array.to_list a))) ]
