(* Fibers need OCaml 5. *)
