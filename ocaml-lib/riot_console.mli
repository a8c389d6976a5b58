(** Standard input as a source of events.

    A line ends with LF, CR or CRLF, which is removed; one of more than 1,024 bytes comes in
    pieces. Lines and bytes may be read in any order, and each byte goes to one reader. An LF
    that follows a line's CR belongs to that line, however late it comes.

    That includes [Stdlib.read_line] and the other readers of [stdin], but no handler or fiber
    runs while they wait, and [Scanf] keeps a byte of look-ahead to itself. *)

val read : ?timeout_ms:int -> bytes -> pos:int -> len:int -> (int, [> `Timeout ]) result
(** Waits for input, stores up to [len] bytes of it, and tells how many. *)

val read_line : ?timeout_ms:int -> unit -> (string, [> `Timeout ]) result
(** Waits for a line. After a time-out, what has come of it is there for the next read of
    either kind. *)

val on_input : (string -> unit) -> Riot_event.handler
(** Calls the function with bytes as they arrive. *)

val on_line : (string -> unit) -> Riot_event.handler
