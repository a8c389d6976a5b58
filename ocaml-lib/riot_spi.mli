(** Devices on SPI buses, which are numbered as RIOT's [SPI_DEV(n)].

    Outside of {!transaction}, each call is one transaction: it locks the bus, holds the chip
    select low throughout, and blocks the program until it is over. *)

type t
type speed = [ `Khz_100 | `Khz_125 | `Khz_400 | `Mhz_1 | `Mhz_5 | `Mhz_10 ]

val open_ : ?mode:int -> ?speed:speed -> cs:Riot_gpio.pin -> int -> t
(** [open_ ~cs bus] takes the chip select pin; several devices can share a bus. [mode] is
    0 to 3 and by default 0, and the default speed is 1 MHz. The clock is the chip's
    fastest that is not above [speed]: an nRF52 has 125 kHz, 250 kHz, 1, 4 and 8 MHz for them.

    @raise Invalid_argument if the board has no such bus or pin, or no clock that is so slow.
    @raise Riot.Busy if the pin is taken. *)

val close : t -> unit
(** Releases the chip select pin, which stays high. *)

val with_ : ?mode:int -> ?speed:speed -> cs:Riot_gpio.pin -> int -> (t -> 'a) -> 'a
val write : t -> string -> unit

val transfer : t -> string -> string
(** Sends the bytes, and gives those that came back meanwhile. *)

val read : t -> ?prefix:string -> int -> string
(** [read device ~prefix len] sends [prefix], then gives the answer to [len] zeros. *)

val transaction : t -> (unit -> 'a) -> 'a
(** [transaction device f] holds the chip select low while [f] runs, so that all its transfers
    reach the device as one. It lets go when [f] returns or raises, or the device is closed.

    The bus is locked meanwhile. If [f] waits, a handler or fiber that uses the bus gets
    {!Riot.Busy}. Only the fibers that [f] starts may use [device] too.

    C drivers on other threads wait for the bus, so [f] must not wait for them. One that the
    program itself calls, as for a SAUL sensor or a file on an SD card, takes the bus: the chip
    select goes high, and the transaction raises at its next transfer or its end.

    @raise Riot.Busy if a transaction holds the bus already, or a C driver has taken it. *)

(** {1 Without allocating} *)

val write_from : t -> bytes -> pos:int -> len:int -> unit

val transfer_in_place : t -> prefix:string -> bytes -> pos:int -> len:int -> unit
(** Sends [prefix], then sends the slice and replaces it with the answer. *)
