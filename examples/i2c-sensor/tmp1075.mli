(** A driver for the TMP1075 temperature sensor. *)

type t

val create : addr:int -> Riot.I2c.t -> t
(** The sensor's pins A0 to A2 select its address, from 0x40 to 0x5f. *)

val celsius : t -> (float, Riot.I2c.error) result
