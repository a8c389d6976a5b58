(* A weak pointer to a value of the top level stays set in a program that ends with exit. *)
let n = read_int ()
let name = String.make n 'x'
let w = Weak.create 1
let () =
  Weak.set w 0 (Some name);
  Gc.full_major ();
  Printf.printf "%b\n" (Weak.check w 0);
  exit 0
