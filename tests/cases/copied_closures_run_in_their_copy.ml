(* The copy of a closure is another closure, also to its own code. *)
let n = read_int ()
let rec is_self : Obj.t -> bool = fun other -> other == Obj.repr is_self
let weak = Weak.create 1
let () =
  Weak.set weak 0 (Some is_self);
  let copy = Option.get (Weak.get_copy weak 0) in
  Printf.printf "%b %b %d\n" (copy (Obj.repr copy)) (copy (Obj.repr is_self)) n
