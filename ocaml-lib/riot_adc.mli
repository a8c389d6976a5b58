(** Analog inputs, numbered as RIOT's [ADC_LINE(n)]. *)

type t

val open_ : int -> t
(** @raise Invalid_argument if the board has no such line.
    @raise Riot.Busy if the line is open already. *)

val close : t -> unit
val with_ : int -> (t -> 'a) -> 'a

val read : ?bits:int -> t -> int
(** One sample, from 0 to 2{^ bits} - 1. The default is 10 bits. A converter that lacks the
    resolution samples at a finer one, and the surplus bits are dropped.

    @raise Invalid_argument unless [bits] is from 1 to the converter's finest, which is 12 on most. *)
