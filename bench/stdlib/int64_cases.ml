open Timing

let iterated f size () =
  let x = ref 0x123456789abcdefL in
  for i = 1 to size do x := f !x (Int64.of_int i) done;
  Int64.to_int !x

let () =
  main
    [ ("mul_add", iterated (fun x i -> Int64.(add (mul x 6364136223846793005L) i)));
      ("shift_xor", iterated (fun x _ -> Int64.(logxor (shift_left x 13) (shift_right_logical x 7))));
      ("div", iterated (fun x i -> Int64.(add x (div x (add i 1000L)))));
      ("to_string", iterated (fun x _ -> Int64.(add x (of_int (String.length (to_string x))))));
      ("random", fun size -> Random.init 1; fun () -> total size (fun _ -> Random.int 1000)) ]
