(** Internal: makes the loop turn at a given time, for the sake of a poller. *)

type t

val make : unit -> t

val set : t -> ms:int -> unit
(** Replaces any earlier setting. Like {!clear}, it cannot stop half done in a full arena. *)

val clear : t -> unit

val is_set : t -> bool
(** Whether it has yet to ring. *)

val left : since:int -> int -> int
(** How much of so many milliseconds is left since this reading of {!Riot_task.now}. 0 if none. *)
