(** I2C buses, numbered as RIOT's [I2C_DEV(n)], at the speed that the board sets.

    A transfer blocks the program until it is over, and holds RIOT's lock on the bus for
    no longer, so C drivers can share the bus. An address has 7 bits, and each direction
    of a transfer has 1 to 65,535 bytes; anything else raises [Invalid_argument]. So does a
    transfer that the chip cannot count: an nRF52832 stops at 255 bytes, and an nRF52810 at 1,023.
    An EFM32 takes a prefix of at most 2 bytes.

    An nRF52 sends only from RAM, so a literal of over 255 bytes needs as much free arena. *)

type t

type error =
  [ `Nack  (** The device did not acknowledge its address, or a byte. *)
  | `Arbitration_lost  (** Another controller had the bus. *)
  | `Timeout  (** The bus did not become free, or a device held the clock. *)
  | `Bus_error  (** Any other fault that the driver reports. *) ]

val open_ : int -> t
(** @raise Invalid_argument if the board has no such bus.
    @raise Riot.Busy if the bus is open already. *)

val close : t -> unit
val with_ : int -> (t -> 'a) -> 'a
val write : t -> addr:int -> string -> (unit, [> error ]) result

val read : t -> addr:int -> ?prefix:string -> int -> (string, [> error ]) result
(** [read bus ~addr ~prefix len] writes [prefix], usually a register's number, and after
    a repeated start reads [len] bytes. *)

(** {1 Finding devices} *)

val probe : t -> addr:int -> (bool, [> error ]) result
(** Whether a device acknowledges this address. The error is never [`Nack]. An nRF52, STM32,
    RP2040, FE310 or Kinetis sends the address alone. Other chips read a byte, which a few devices
    refuse. *)

val scan : t -> (int list, [> error ]) result
(** The addresses from [0x08] to [0x77] that {!probe} finds, in order. The rest are reserved. *)

(** {1 Without allocating} *)

val write_from : t -> addr:int -> bytes -> pos:int -> len:int -> (unit, [> error ]) result

val read_into :
  t -> addr:int -> prefix:string -> bytes -> pos:int -> len:int -> (unit, [> error ]) result
(** With an empty [prefix], nothing is written. *)

val string_of_error : [< error ] -> string
