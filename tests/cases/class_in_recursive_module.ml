(* Checks that a closure keeps its captures when it is reached through memory that Obj has written. *)
let () = print_endline "a"
module rec Foo : sig
  class cls : object method go : unit end
  module M : sig val foo : unit -> cls val bar : cls Lazy.t end
end = struct
  class cls = object method go = print_endline "go" end
  module M = struct let foo () = new Foo.cls let bar = lazy (foo ()) end
end
let () = List.iter (fun x -> x#go) [new Foo.cls; Foo.M.foo(); Lazy.force Foo.M.bar]
