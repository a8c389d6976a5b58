open Timing

let value size = List.combine (ints (size / 2)) (words (size / 2))

let () =
  main
    [ ("to_string", fun size -> let v = value size in fun () -> String.length (Marshal.to_string v []));
      ("no_sharing", fun size ->
        let v = value size in
        fun () -> String.length (Marshal.to_string v [ No_sharing ]));
      ("from_string", fun size ->
        let s = Marshal.to_string (value size) [] in
        fun () -> List.length (Marshal.from_string s 0 : (int * string) list)) ]
