(** Internal: a line of tasks that wait for the same thing. *)

type t

val make : unit -> t

val wait : t -> int -> unit
(** Joins the line and parks with this time-out. It may return early.

    @raise Invalid_argument in a handler, where nothing else can run to end the wait. *)

val wake_first : t -> unit
val wake_all : t -> unit
