(** Internal: a line of tasks that wait for the same thing. *)

type t

val make : unit -> t

val wait : t -> int -> unit
(** Joins the line and parks with this time-out. It may return early.

    @raise Invalid_argument in a handler, where nothing else can run to end the wait. *)

val refuse_handler : unit -> unit
(** Raises as {!wait} does. *)

(** These must be part of a step in the sense of {!Riot_reserve}. *)

val wake_first : t -> unit
val wake_all : t -> unit
