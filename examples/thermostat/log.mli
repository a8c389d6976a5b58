(** What happened lately. *)

val add : ('a, unit, string, unit) format4 -> 'a
(** Prints a line with the time, and keeps it. The oldest of 16 makes room. *)

val print : last:int -> unit
