(** Internal: room for bookkeeping, which must never stop half done.

    Any allocation, and any call of an OCaml function, may raise [Out_of_memory] or
    [Stack_overflow]. Two rules keep the library's state whole in spite of that. In both, a
    {e step} is code that takes at most 256 bytes, for its blocks and its frames together, and
    neither waits nor calls a function of the user's. A frame takes about 20.

    - {b To take something}, such as a device or a place in a queue: allocate whatever has no
      bound, then {!check}, then take it and record that in one step. A function that checks for
      itself must come before any change.
    - {b To give it back}: do so in one step that keeps no new block, between {!release} and
      {!restore}. That cannot fail, however full the arena is.

    These are externals, because a call of a function could itself be what fails. The optimiser
    moves no allocation across them. *)

external check : unit -> unit = "riot_reserve_check"
(** Raises unless there is room for a step, besides the reserve. It first sets the reserve aside. *)

external release : unit -> bool = "riot_reserve_release"
(** Makes the reserve free room. The result is for {!restore}. *)

external restore : bool -> unit = "riot_reserve_restore"
(** Undoes a {!release} of the same function. Pairs of them may nest. *)
