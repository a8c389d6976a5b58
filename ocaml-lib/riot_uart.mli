(** Serial ports, numbered as RIOT's [UART_DEV(n)], with 8 data bits, no parity and one
    stop bit. Input waits in a buffer of 128 bytes, and is read as {!Riot_console}'s is. *)

type t

val open_ : baud:int -> int -> t
(** @raise Invalid_argument if the board has no such port or baud rate.
    @raise Riot.Busy if the port is open already, or carries the standard streams. *)

val close : t -> unit
(** Cancels the port's handlers and powers it off. *)

val with_ : baud:int -> int -> (t -> 'a) -> 'a

(** {1 Output} These return when the driver has taken every byte. *)

val write : t -> string -> unit
val write_from : t -> bytes -> pos:int -> len:int -> unit

(** {1 Input} *)

val read : ?timeout_ms:int -> t -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
val read_line : ?timeout_ms:int -> t -> (string, [> `Timeout ]) result
val on_input : t -> (string -> unit) -> Riot_event.handler
val on_line : t -> (string -> unit) -> Riot_event.handler
