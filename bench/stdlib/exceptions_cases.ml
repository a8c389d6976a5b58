open Timing

exception Found of int

let rec descend depth = if depth = 0 then raise (Found 1) else 1 + descend (depth - 1)
let checked i = if i land 3 = 0 then failwith "multiple of four" else i

let () =
  main
    [ ("try", fun size () -> total size (fun i -> try checked i with Failure _ -> 0));
      ("unwind", fun size () -> try descend size with Found n -> n);
      ("protect", fun size () -> total size (fun i -> Fun.protect ~finally:ignore (fun () -> i)));
      ("bounds", fun size ->
        let small = Array.make 2 size in
        fun () -> total size (fun i -> try small.(i) with Invalid_argument _ -> 0)) ]
