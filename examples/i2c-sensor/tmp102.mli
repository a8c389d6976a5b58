(** A driver for the TMP102 temperature sensor. *)

type t

val create : ?addr:int -> Riot.I2c.t -> t
(** The address is 0x48 unless the sensor's ADD0 pin selects another. *)

val celsius : t -> (float, Riot.I2c.error) result
