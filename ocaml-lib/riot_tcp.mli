(** TCP, as client and server. Traffic is neither encrypted nor authenticated.

    Four connections and two listeners can be open. Whatever waits here does so as
    {!Riot_udp.receive} does: handlers and fibers run meanwhile, and a fiber can be cancelled. *)

type t

type error =
  [ `Timeout  (** The time is up, or the peer has acknowledged nothing for minutes. *)
  | `Refused  (** Nothing listens on the port. *)
  | `Unreachable  (** No route, no such interface, or an address that the simulator cannot reach. *)
  | `Reset  (** The peer has broken off the connection, or a {!write} has. *)
  | `Congested  (** No connection or socket is left, or the network stack has no room. *)
  | `Unknown_host  (** The name has no address, or is no host name. *)
  | `No_name_server  (** None is known, or none will answer the question. See {!Riot_dns}. *) ]

val string_of_error : [< error ] -> string

val connect : ?timeout_ms:int -> string -> port:int -> (t, [> error ]) result
(** Connects to a host name, or to an address as {!Riot_ip.of_string} reads it. A name's addresses
    are tried in turn. The time-out, 20 s by default, is for all of that, and for the node to get
    an address of its own after boot.

    @raise Invalid_argument unless the port is 0 to 65535. *)

val connect_to : ?timeout_ms:int -> Riot_ip.endpoint -> (t, [> error ]) result
(** The same for an address. It leaves {!Riot_dns} and UDP out of the firmware. *)

val connect_then :
  ?timeout_ms:int -> string -> port:int -> ((t, [> error ]) result -> unit) -> Riot_event.handler
(** As {!connect}, but it returns at once, and a handler gets the result. Cancelling that handler
    before then ends the attempt. *)

(**/**)

(* For protocols that drive the attempt themselves. *)
val connect_with :
  (finally:(unit -> unit) -> (unit -> (t, [> error ]) result Riot_errand.t) -> 'a) ->
  ?timeout_ms:int -> string -> port:int -> 'a

(**/**)

val close : t -> unit
(** Returns at once, and the network stack goes on to deliver what has been written. If the peer
    has sent bytes that were never read, it gets a reset instead. This cancels the connection's
    handlers, and whoever waits on it gets {!Riot.Closed}. One that has failed must be closed too.

    Delivery gets up to 5 s before the radio goes off, and before the program ends, reboots or
    switches the board off. Only an answer from the peer proves that it has the bytes. *)

val peer : t -> Riot_ip.endpoint

(** {1 Output} *)

val write : ?timeout_ms:int -> t -> string -> (unit, [> error ]) result
(** Waits until the network stack has taken all of the string, which does not mean that the peer
    has it. Strings that several fibers or handlers write do not mix.

    A time-out or cancellation in the middle of the string resets the connection, so that the peer
    cannot take what follows for the rest of it. *)

val write_some : t -> string -> pos:int -> len:int -> (int, [> error ]) result
(** Never waits, and tells how many bytes the network stack has taken, which may be 0. *)

val is_writable : t -> bool
(** Whether the stack has room, or the connection has failed. It allocates nothing, and never raises. *)

(** {1 Input} *)

val read : ?timeout_ms:int -> t -> bytes -> pos:int -> len:int -> (int, [> error ]) result
(** Waits for at least one byte, and tells how many it has stored. That is 0 once the peer has
    ended its side, or if [len] is 0. Nothing is lost by a time-out. *)

val is_readable : t -> bool
(** Whether {!read} would return without waiting. It allocates nothing, and never raises. *)

val on_readable : t -> (unit -> unit) -> Riot_event.handler
(** Calls the function again and again while {!is_readable}, so it must read or close. The handler
    ends once {!read} has given the end, or the connection's failure. *)

(** {1 Servers} *)

type listener

val listen : ?port:int -> unit -> listener
(** Listens on all of the node's addresses. The default is a free port. A client that has yet to
    be accepted counts as one of the four connections, and one that finds none left is turned away.

    @raise Invalid_argument unless the port is 0 to 65535.
    @raise Riot.Busy if the port is taken, or no listener is left. *)

val port : listener -> int
val accept : ?timeout_ms:int -> listener -> (t, [> `Timeout ]) result

val on_accept : listener -> (t -> unit) -> Riot_event.handler
(** The function must see to it that the connection is closed, now or later. *)

val stop : listener -> unit
(** Cancels the listener's handlers. The connections that were accepted stay open. *)
