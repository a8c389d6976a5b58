(** Fibers are built on effects, which OCaml 4 does not have. *)

[@@@alert unavailable "Riot.Fiber needs OCaml 5. On OCaml 4, use handlers: see Riot.Event."]
