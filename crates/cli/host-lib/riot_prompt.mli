(** For [ocaml-riot top]: lets the board's time pass, and handlers run, while the prompt waits. *)

val interval : float
(** The seconds between two calls of [catch_up]. *)

val catch_up : since:float -> float
(** Advances the board by the time that the host's clock has gone since then. Gives the next [since]. *)

val read : string -> bytes -> int -> int * bool
(** The stock toplevel's [read_interactive_input]. *)
