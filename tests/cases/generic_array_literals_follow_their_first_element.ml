(* An array literal is flat only if its first element is a float. *)
let n = read_int ()
let mixed = [| Obj.repr (string_of_int n); Obj.repr (float n +. 0.5) |]
let () = Printf.printf "%s %g\n" (Obj.obj mixed.(0)) (Obj.obj mixed.(1))
let boxes = Array.make 3 (Obj.repr 0)
let () = Array.fill boxes 0 3 (Obj.repr (float n))
let () = Printf.printf "%d\n" (Obj.tag (Obj.repr (Array.append (Array.sub boxes 0 2) boxes)))
