(** Addresses of either version of IP.

    An IPv4 address is held as the IPv6 address [::ffff:a.b.c.d], so [Udp] and [Coap] take it too.
    A node without IPv4 finds it [`Unreachable]. For a host name, see {!Riot_dns.resolve}. *)

type t = Riot_ipv6.t
type endpoint = Riot_ipv6.endpoint = { address : t; port : int }

val of_string : string -> t
(** Reads ["192.0.2.1"], or whatever {!Riot_ipv6.of_string} does.

    @raise Invalid_argument for anything else. *)

val of_string_opt : string -> t option
val to_string : t -> string

val string_of_endpoint : endpoint -> string
(** Such as ["192.0.2.1:80"] or ["[2001:db8::1]:80"]. *)

val is_v4 : t -> bool

val of_octets : string -> t
(** From the 4 or 16 bytes that a packet would hold.

    @raise Invalid_argument for any other length. *)

val own : unit -> t list
(** {!Riot_ipv6.own}, after the IPv4 address that DHCP has given, if any. *)
