(** Internal: the line from a stock OCaml program to its board, which another process serves.
    crates/sim/src/remote.rs describes its frames. *)

exception Reset
exception Stopped of string

val is_live : bool
(** Whether the board is a real one, at the end of a serial line. *)

(** {1 Externals} *)

val remote : string -> int -> Obj.t
(** A function of so many arguments, which has the board call the primitive of this name. *)

val missing : string -> Obj.t
(** A function that fails. *)

val on_uncaught : (unit -> unit) ref
(** Prepares the event loop for an exception that is to leave it. *)

(** {1 The surroundings} *)

val exchange : char -> string -> string
(** Sends a frame, and gives the answer. *)

val attach : string -> (int -> string -> string) -> unit
(** Plays the device of this name. *)

(** {1 Starting anew} *)

val keep : Obj.t list -> unit
(** Notes what these values hold, as far as that has not been noted before. *)

val boot : unit -> unit
(** Puts that back, and accepts calls again after a {!Reset}. *)

val fresh_board : unit -> unit
