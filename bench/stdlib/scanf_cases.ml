open Timing

let () =
  main
    [ ("ints", fun size ->
        let line = String.concat " " (List.map string_of_int (ints size)) in
        fun () ->
          let input = Scanf.Scanning.from_string line in
          total size (fun _ -> Scanf.bscanf input " %d" Fun.id));
      ("command", fun size () ->
        total (size / 4) (fun _ -> Scanf.sscanf "set led=1f" "%s %[a-z]=%x" (fun _ _ value -> value))) ]
