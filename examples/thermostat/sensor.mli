(** A thermometer of the LM75 family on I2C, such as a TMP1075. *)

type t
type error = Bus of Riot.I2c.error | Implausible of float

val open_ : bus:int -> addr:int -> t

val read : t -> (float, error) result
(** In degrees Celsius. What no room can be is [Implausible]. *)

val string_of_error : error -> string
