(* A weak pointer to a float stays set while the program still uses that float. *)
let n = read_int ()
let w = Weak.create 1
let go () =
  let x = float n *. 2. in
  Weak.set w 0 (Some x);
  Gc.full_major ();
  Printf.printf "%b\n" (Weak.check w 0);
  Printf.printf "%d\n" (truncate x)
let () = go ()
