open Timing
open Bigarray

let filled kind f size = Array1.of_array kind c_layout (Array.init size f)

let () =
  main
    [ ("bytes", fun size ->
        let a = filled int8_unsigned scrambled size in
        fun () -> total size (fun i -> a.{i} <- a.{size - 1 - i} lxor i; a.{i}));
      ("int32", fun size ->
        let a = filled int32 Int32.of_int size in
        fun () -> total size (fun i -> a.{i} <- Int32.neg a.{i}; Int32.to_int a.{i}));
      ("matrix", fun size ->
        let a = Array2.create int c_layout 4 (size / 4) in
        fun () -> total size (fun i -> a.{i land 3, i lsr 2} <- i; a.{i land 3, 0}));
      ("fill", fun size -> let a = filled int16_signed scrambled size in fun () -> Array1.fill a 7; a.{3});
      ("equal", fun size ->
        let a = filled int8_unsigned scrambled size and b = filled int8_unsigned scrambled size in
        fun () -> Bool.to_int (a = b)) ]
