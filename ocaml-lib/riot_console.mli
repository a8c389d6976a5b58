(** Standard input as a source of events.

    [Stdlib.read_line] works too, but no handler or fiber runs while it waits. Each byte
    goes to one reader, so use one of these at a time. A line ends with LF, CR or CRLF,
    which is removed; one of more than 1,024 bytes comes in pieces. *)

val read : ?timeout_ms:int -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
(** Waits for input, stores up to [len] bytes of it, and tells how many. *)

val read_line : ?timeout_ms:int -> unit -> (string, [> `Timeout ]) result
(** Waits for a line. After a time-out, the next call goes on with the same line. *)

val on_input : (string -> unit) -> Riot_event.handler
(** Calls the function with bytes as they arrive. *)

val on_line : (string -> unit) -> Riot_event.handler
