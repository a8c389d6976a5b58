(** Serial ports, numbered as RIOT's [UART_DEV(n)], with 8 data bits. Input waits in a buffer,
    and is read as {!Riot_console}'s is. *)

type t
type parity = [ `None | `Even | `Odd ]

val open_ : ?parity:parity -> ?stop_bits:int -> ?buffer:int -> baud:int -> int -> t
(** [stop_bits] is 1 or 2. The default is no parity and one stop bit; an nRF52 has no odd parity.

    At least [buffer] bytes of input can wait: 128 by default, and 65,536 at most. A larger buffer
    than the default comes from the RAM outside of the arena, until the port is closed.

    @raise Invalid_argument if the board has no such port, baud rate, parity or stop bits, or no
    room for the buffer.
    @raise Riot.Busy if the port is open already, or carries the standard streams. *)

val close : t -> unit
(** Cancels the port's handlers and powers it off. *)

val with_ :
  ?parity:parity -> ?stop_bits:int -> ?buffer:int -> baud:int -> int -> (t -> 'a) -> 'a

(** {1 Output} These return when the driver has taken every byte. *)

val write : t -> string -> unit
val write_from : t -> bytes -> pos:int -> len:int -> unit

(** {1 Input} *)

val read : ?timeout_ms:int -> t -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
val read_line : ?timeout_ms:int -> t -> (string, [> `Timeout ]) result
val on_input : t -> (string -> unit) -> Riot_event.handler
val on_line : t -> (string -> unit) -> Riot_event.handler
