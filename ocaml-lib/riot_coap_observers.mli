(** Internal: who observes a CoAP server's resources (RFC 7641).

    gcoap has such a list too, but takes one observer for a resource and never finds out that
    it has gone. Here an observer leaves when it says so, rejects a notification, fails to
    acknowledge one that asks for it, or must make room. *)

type t

val make : unit -> t

val add : t -> Riot_coap_resource.t -> Riot_coap_message.t -> unit
(** Registers the sender of this request. *)

val remove : t -> Riot_coap_message.t -> unit
(** Ends the observation that has the sender and the token of this message, if any. *)

val numbered : t -> Riot_coap_message.t -> Riot_coap_message.t
(** Adds the next Observe number. *)

val changed : t -> Riot_coap_resource.t -> unit

val notify : t -> (Riot_coap_resource.t -> Riot_coap_message.t -> Riot_coap_message.t) -> bool
(** Sends each observer that is behind what the function makes of its request, and tells
    whether there was one. *)

val answered : t -> Riot_coap_message.t -> unit
(** Takes note of an empty acknowledgement or a reset. *)
