(* A local stays alive up to the raise that ends its function. *)
let n = read_int ()
let w = Weak.create 1
let f () =
  let s = String.make n 'x' in
  Weak.set w 0 (Some s);
  Gc.full_major ();
  Printf.printf "%b\n" (Weak.check w 0);
  raise Exit
let () = try f () with Exit -> ()
