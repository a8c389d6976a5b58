(** A mesh, by RPL (RFC 6550) in storing mode. Each node passes on the packets of others, so its
    radio must stay on. One node is the root, and the others find their way to it and get their
    addresses from it. [Udp], [Tcp] and [Coap] then reach any node. Nothing is authenticated.

    Both ways to start work on the node's only interface, or on the one that is named, and last
    until the board is reset. They raise [Invalid_argument] if there is no such interface.

    The simulator has no neighbours, so there a node never finds a mesh, and a root stays alone. *)

val start_node : ?interface:int -> unit -> unit
(** Returns at once, while the node looks for a mesh. *)

val start_root : ?interface:int -> Riot_ipv6.t -> unit
(** Gives the node this address, and founds a mesh whose addresses share its first 64 bits.

    @raise Invalid_argument unless the address is global or unique local, such as [fd00::1].
    @raise Riot.Busy if the node is in a mesh already. *)

val root : unit -> Riot_ipv6.t option
(** The root's address, while the node is in a mesh. *)

val rank : unit -> int option
(** 256 at the root, and more with each hop from it. *)

val await : ?timeout_ms:int -> unit -> (Riot_ipv6.t, [> `Timeout ]) result
(** Waits for {!root}, while handlers and fibers run. It looks five times a second. *)
