(* Compiled without -g, a local ref keeps its value alive until it is assigned. *)
let n = read_int ()
let w = Weak.create 1
let make () = let s = String.make n 'x' in Weak.set w 0 (Some s); s
let () =
  let r = ref (make ()) in
  Gc.full_major ();
  Printf.printf "%b\n" (Weak.check w 0);
  r := "";
  Gc.full_major ();
  Printf.printf "%b\n" (Weak.check w 0)
