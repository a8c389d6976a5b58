(** Internal: the server of {!Riot_coap}. *)

val serve : ?block_size:int -> ?max_payload:int -> Riot_coap_resource.t list -> Riot_loop.handler
val notify : string -> unit

val ignored : int ref
(** Requests to a group that have failed, and so got no answer. *)
