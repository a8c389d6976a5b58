(* What a closure has captured stays alive while that closure runs. *)
let n = read_int ()
let w = Weak.create 1
let make () =
  let s = String.make n 'x' in
  Weak.set w 0 (Some s);
  fun () ->
    Printf.printf "%d\n" (String.length s);
    Gc.full_major ();
    Printf.printf "%b\n" (Weak.check w 0);
    flush stdout
let () = make () ()
