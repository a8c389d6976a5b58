(** Host names, by DNS over UDP. Answers are not authenticated, and not kept.

    The node asks the name servers that DHCP or a router has announced, unless the program sets its
    own. There is no built-in one. A question takes one of the sockets of [Udp] while it waits. *)

type error =
  [ `Unknown_host  (** The name has no address that the node can use, or is no host name. *)
  | `No_name_server  (** None became known in time, or those asked said that they cannot answer. *)
  | `Timeout
  | `Congested  (** No socket is left. *) ]

val resolve : ?timeout_ms:int -> string -> (Riot_ip.t, [> error ]) result
(** The first of {!resolve_all}. *)

val resolve_all : ?timeout_ms:int -> string -> (Riot_ip.t list, [> error ]) result
(** Up to four addresses of each version of IP that the node speaks: those of IPv4 first, if the node
    has one itself. It waits as {!Riot_udp.receive} does, for 20 s by default, and asks again if no
    answer comes.

    An address in text stands for itself, and ["localhost"] for [::1] and [127.0.0.1]. Any other name
    must be complete, and in ASCII: there is no search list. *)

val resolve_then :
  ?timeout_ms:int -> string -> ((Riot_ip.t, [> error ]) result -> unit) -> Riot_event.handler
(** As {!resolve}, but it returns at once, and a handler gets the result. *)

val set_servers : Riot_ip.endpoint list -> unit
(** Takes the place of the network's servers, until it is given the empty list. Their port is
    usually 53. *)

val servers : unit -> Riot_ip.endpoint list
(** Those that would be asked now. *)
