(** When to heat. *)

type mode = Auto | Hold of float | Off

val string_of_mode : mode -> string

val next : mode -> mode
(** What a press of the button leads to. *)

val target : mode -> Schedule.t -> minute:int -> float
(** [Off] still keeps the frost out. *)

val should_heat : heating:bool -> target:float -> float option -> bool
(** Within half a degree of the target, nothing changes. Without a temperature, never. *)
