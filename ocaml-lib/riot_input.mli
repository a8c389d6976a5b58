(** Internal: a stream of incoming bytes, as the console and the UARTs have. *)

type t

val make : (unit -> int) -> t
(** The function takes the next byte without waiting, or is negative if there is none. *)

type unread
(** The bytes that have been taken, but not yet given to the program. *)

val make_shared : (unread -> int) -> swap_ending:(int -> int) -> t
(** For a stream that has another reader, which must empty [unread] first. [swap_ending] exchanges
    what else both must know: the last byte, if it ended a line, or else 0. *)

val close : t -> unit
(** Cancels the stream's handlers. Those who wait on it call its function again. *)

val read : ?timeout_ms:int -> t -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
val read_line : ?timeout_ms:int -> t -> (string, [> `Timeout ]) result
val on_input : t -> (string -> unit) -> Riot_loop.handler
val on_line : t -> (string -> unit) -> Riot_loop.handler
