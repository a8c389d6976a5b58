(* Checks Digest, Bigarray and Obj on values that are known only at run time. *)
open Bigarray

let () =
  let n = read_int () in
  print_endline (Digest.to_hex (Digest.string (String.make (n * 19) 'x')));
  let grid = Array2.create int16_signed c_layout 3 n in
  for i = 0 to 2 do
    for j = 0 to n - 1 do
      grid.{i, j} <- (i * 20000) + j
    done
  done;
  let row = Array2.slice_left grid 2 in
  Array1.fill (Array1.sub row 1 2) (-5);
  Printf.printf "%d %d %d %d\n" grid.{2, 0} grid.{2, 2} grid.{1, n - 1} (Array1.dim row);
  let singles = Array1.of_array float32 fortran_layout [| 0.1; float n |] in
  let wide = Array1.of_array int64 c_layout [| Int64.min_int; Int64.of_int n |] in
  Printf.printf "%h %h %Ld %b\n" singles.{1} singles.{2} (Int64.add wide.{0} wide.{1}) (row = Array2.slice_left grid 2);
  (try print_int row.{n} with Invalid_argument message -> print_endline message);
  let block = Obj.new_block n 3 in
  Obj.set_field block 1 (Obj.repr "field");
  let copy = Obj.dup block in
  Printf.printf "%d %d %s %d\n" (Obj.tag copy) (Obj.size copy) (Obj.obj (Obj.field copy 1)) (Obj.tag (Obj.repr (float n)))
