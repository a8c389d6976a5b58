(** UDP. Traffic is neither encrypted nor authenticated.

    Four sockets can be open. On each, eight datagrams of 1,536 bytes in all can wait to be
    received. For multicast, see {!Riot_ipv6.join}. *)

type t

val bind : ?port:int -> unit -> t
(** Opens a socket on all of the node's addresses. The default is a free port.

    @raise Invalid_argument unless the port is 0 to 65535.
    @raise Riot.Busy if the port is taken, or no socket is left. *)

val close : t -> unit
(** Cancels the socket's handlers. Whoever waits in {!receive} gets {!Riot.Closed}. *)

val with_ : ?port:int -> (t -> 'a) -> 'a
val port : t -> int

type error =
  [ `Too_large  (** The datagram is over 1,232 bytes. *)
  | `Unreachable  (** No such interface, none named though there are several, port 0, or an
      address that the simulator cannot reach. *)
  | `Congested  (** The network stack has no room at the moment. *) ]

val send : t -> Riot_ipv6.endpoint -> string -> (unit, [> error ]) result
(** Hands a datagram to the network stack, which may still lose it or find no route.
    {!Riot_dns.resolve} gives the address for a host name. *)

val receive : ?timeout_ms:int -> t -> (Riot_ipv6.endpoint * string, [> `Timeout ]) result
(** Waits for a datagram, while handlers and fibers run, and gives it with its sender. *)

val is_readable : t -> bool
(** Whether {!receive} would return without waiting. It allocates nothing, and never raises. *)

val on_receive : t -> (Riot_ipv6.endpoint -> string -> unit) -> Riot_event.handler
(** A datagram for which the arena has no room is {!dropped}. For {!receive} it would stay. *)

val dropped : t -> int
(** How many datagrams have found no room. *)
