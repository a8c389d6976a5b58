(** Analog inputs, numbered as RIOT's [ADC_LINE(n)]. *)

type t

val open_ : int -> t
(** @raise Invalid_argument if the board has no such line.
    @raise Riot.Busy if the line is open already. *)

val close : t -> unit
val with_ : int -> (t -> 'a) -> 'a

val read : ?bits:int -> t -> int
(** One sample, from 0 to 2{^ bits} - 1. The default is 10 bits.

    @raise Invalid_argument if the converter has no such resolution. *)
