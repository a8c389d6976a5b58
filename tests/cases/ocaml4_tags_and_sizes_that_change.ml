(* Checks that the optimiser does not trust a tag or a size that Obj can change. *)
[@@@alert "-deprecated"]

type t = Left of int | Right of int

let name = function Left _ -> "left" | Right _ -> "right"

let () =
  let n = read_int () in
  let value = Left n and items = [| n; n; n |] in
  print_endline (name value);
  Obj.set_tag (Obj.repr value) 1;
  print_endline (name value);
  print_int (Array.length items);
  Obj.truncate (Obj.repr items) 2;
  print_int (Array.length items)
