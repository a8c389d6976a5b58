(** Internal: what a CoAP server remembers of its clients for a while, in bounded memory.

    An entry goes when CoAP's exchange lifetime of 247 s is over, or to make room. *)

type 'a t

val make : capacity:int -> 'a t

val key : Riot_ipv6.endpoint -> string list -> string
(** Differs if any of its arguments do. *)

val find : 'a t -> string -> 'a option
val replace : 'a t -> string -> 'a -> unit
val remove : 'a t -> string -> unit
val clear : 'a t -> unit

val within : ms:int -> int -> bool
(** Whether less than [ms] have passed since this reading of {!Riot_task.now}. *)
