(** Standard input as a source of events.

    A line ends with LF, CR or CRLF, which is removed; one of more than 1,024 bytes comes in
    pieces. Lines and bytes may be read in any order, and each byte goes to one reader. An LF
    that follows a line's CR belongs to that line, however late it comes.

    [Stdlib.read_line] works too, but no handler or fiber runs while it waits, and it does not
    see the start of a line that this module was still waiting for. *)

val read : ?timeout_ms:int -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
(** Waits for input, stores up to [len] bytes of it, and tells how many. *)

val read_line : ?timeout_ms:int -> unit -> (string, [> `Timeout ]) result
(** Waits for a line. After a time-out, what has come of it is there for the next read of
    either kind. *)

val on_input : (string -> unit) -> Riot_event.handler
(** Calls the function with bytes as they arrive. *)

val on_line : (string -> unit) -> Riot_event.handler
