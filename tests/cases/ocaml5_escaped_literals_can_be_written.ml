(* A literal can be written after it has passed through an effect, a weak array or a recursive value. *)
type _ Effect.t += Echo : Obj.t -> Obj.t Effect.t
let n = read_int ()
let mark text = Bytes.set (Bytes.unsafe_of_string text) (n - 5) '!'; print_endline text
let () =
  match mark (Obj.obj (Effect.perform (Echo (Obj.repr "effect")))) with
  | () -> ()
  | effect Echo x, k -> Effect.Deep.continue k x
let () =
  let weak = Weak.create 1 and cell = [ 1 ] in
  Weak.set weak 0 (Some cell);
  Obj.set_field (Obj.repr (Option.get (Weak.get weak 0))) 0 (Obj.repr n);
  print_int (List.hd cell); print_newline ()
let rec cycle = let k = n + 1 in ("cycle", k) :: cycle
let () = mark (fst (List.nth cycle n))
