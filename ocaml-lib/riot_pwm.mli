(** Pulse-width modulators, numbered as RIOT's [PWM_DEV(n)]. The board says which pins
    their channels drive. *)

type t

val open_ : hz:int -> ?steps:int -> int -> t
(** [open_ ~hz n] starts modulator [n] near [hz], with all channels low. A period has
    [steps] steps, 1,000 by default. They are only the scale of {!set}: the hardware divides the
    period as finely as it can, and takes the nearest.

    @raise Invalid_argument if the board has no such modulator, if the frequency would be off by
    over an eighth, or if the hardware's period would have fewer parts than both [steps] and 50.
    An nRF52 has 4 Hz to 320 kHz, and more with fewer steps.
    @raise Riot.Busy if it is open already. *)

val close : t -> unit
(** Powers the modulator off, and leaves its pins low. So does the program's end. *)

val with_ : hz:int -> ?steps:int -> int -> (t -> 'a) -> 'a

val hz : t -> int
(** The frequency that the hardware reached. *)

val channels : t -> int

val set : t -> channel:int -> int -> unit
(** [set t ~channel n] keeps the channel high for [n] steps of each period.

    @raise Invalid_argument if there is no such channel, or [n] is not 0 to [steps]. *)
