(** The day and the time of day, which start at day 0, 00:00 and can be set. *)

type t = { day : int; minute : int  (** Since midnight. *) }

val now : unit -> t

val set : int -> unit
(** Sets the time of day to this minute, and keeps the day. *)

val string_of_minute : int -> string
val to_string : t -> string
