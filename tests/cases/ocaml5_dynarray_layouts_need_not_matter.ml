(* The output does not depend on whether the copy of a Dynarray is flat, but the analysis must know it. *)
let d = Dynarray.of_list [1.5; 2.5; 3.5; 4.5]
let () =
  let i = read_int () in
  let c = Dynarray.copy d in
  Printf.printf "%b\n" (Dynarray.get c (i land 1) <> 0.)
