(** Internal: what {!Riot_dns} and {!Riot_tcp} share, which is to ask the name servers. *)

type error = [ `Unknown_host | `No_name_server | `Timeout | `Congested ]

val chosen : Riot_ip.endpoint list ref
val servers : unit -> Riot_ip.endpoint list

type t
(** Holds the socket of a look-up, if it has come to need one. *)

val make : unit -> t

val addresses : t -> string -> due:int -> (Riot_ip.t list, [> error ]) result Riot_errand.t
(** The list is never empty. *)

val release : t -> unit
