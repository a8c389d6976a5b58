(** Internal: the resource of {!Riot_coap.updates}. *)

val resource : ?on_installed:(unit -> unit) -> string -> Riot_coap_resource.t
