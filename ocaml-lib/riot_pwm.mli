(** Pulse-width modulators, numbered as RIOT's [PWM_DEV(n)]. The board says which pins
    their channels drive. *)

type t

val open_ : hz:int -> ?steps:int -> int -> t
(** [open_ ~hz n] starts modulator [n] near [hz], with all channels low. A period has
    [steps] steps, 1,000 by default. Many chips reach only some products of the two.

    @raise Invalid_argument if the board has no such modulator, or cannot come near.
    @raise Riot.Busy if it is open already. *)

val close : t -> unit
(** Powers the modulator off. *)

val with_ : hz:int -> ?steps:int -> int -> (t -> 'a) -> 'a

val hz : t -> int
(** The frequency that the hardware reached. *)

val channels : t -> int

val set : t -> channel:int -> int -> unit
(** [set t ~channel n] keeps the channel high for [n] steps of each period.

    @raise Invalid_argument if there is no such channel, or [n] is not 0 to [steps]. *)
