(** The target temperature for each time of day. *)

type t

val default : t

val add : int -> float -> t -> (t, string) result
(** From this minute of the day on, aim for this temperature. *)

val remove : int -> t -> (t, string) result
val target : t -> minute:int -> float
val to_string : t -> string
