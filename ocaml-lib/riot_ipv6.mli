(** IPv6 addresses, the node's own among them, and its multicast groups. *)

type t = private string
(** A link-local or multicast address may name an interface, which RIOT knows by a number.
    A node with one interface can send without. [=] and [compare] work on addresses. *)

type endpoint = { address : t; port : int }

val of_string : string -> t
(** Reads ["2001:db8::1"], or ["fe80::1%5"] for an address on interface 5.

    @raise Invalid_argument for anything else. *)

val of_string_opt : string -> t option

val to_string : t -> string
(** The shortest form, as in RFC 5952. *)

val string_of_endpoint : endpoint -> string
(** Such as ["[fe80::1%5]:5683"]. *)

val loopback : t
(** [::1] *)

val all_nodes : t
(** [ff02::1], the group that every node on a link is in. *)

val is_link_local : t -> bool
val is_multicast : t -> bool
val interface : t -> int option

(** {1 The node} *)

val interfaces : unit -> int list

val own : unit -> t list
(** The node's unicast addresses. A global one comes when a router has announced its prefix. *)

val join : t -> unit
(** Lets every socket, and the CoAP server, hear what is sent to a multicast group: on the
    interface that the address names, or else on all. On RIOT a node does not hear what it
    sends to a group itself. On the simulator, which has no neighbours, it does.

    @raise Invalid_argument if it is no multicast address, or there is no such interface.
    @raise Riot.Busy if the interface can be in no more groups. *)

val leave : t -> unit
