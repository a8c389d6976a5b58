open Timing

let lengths f size () = total size (fun i -> String.length (f i))

let () =
  main
    [ ("int", lengths (fun i -> Printf.sprintf "%d" (i * i)));
      ("padded", lengths (fun i -> Printf.sprintf "%04x %-6s|%3d" i "id" i));
      ("string", fun size -> let s = text size in fun () -> String.length (Printf.sprintf "<%s>" s));
      ("fixed", lengths (fun i -> Printf.sprintf "%.2f" (float_of_int i *. 1.37)));
      ("general", lengths (fun i -> string_of_float (float_of_int i *. 1.37)));
      ("float_of_string", fun size ->
        let numbers = Array.init size (fun i -> string_of_int i ^ ".37") in
        fun () -> total size (fun i -> int_of_float (float_of_string numbers.(i)))) ]
