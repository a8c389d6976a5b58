(* Checks that partial applications which show only after inlining do not share the code of earlier ones. *)
let either c a b = if c then a else b
let sum a b c (d : float) = a + (b * 10) + (c * 100) + truncate d
let n = read_int ()
let chosen = try either (n < 1) (sum 1) (sum 2) with _ -> fun _ _ _ -> 0
let () = print_int (chosen 3 ((let f = chosen and a = 4 in f a) 5 6.) 7.)
let () = print_newline (); print_int ((let f = sum n and a = 8 in f a) 9 1.); print_newline ()

class cell x = object
  val mutable count = 0
  method get : int = x
  method step k = count <- count + k; count
end

let child = object inherit cell 7 as super method! step _ = super#step super#get end
let () = print_int (child#step n + (new cell 1)#step 2); print_newline ()
