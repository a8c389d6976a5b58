(** Internal: who observes a CoAP server's resources (RFC 7641), and when each may be notified.

    gcoap has such a list too, but takes one observer for a resource and never finds out that
    it has gone. Here an observer leaves when it says so, rejects a notification, fails to
    acknowledge one that asks for it, or must make room.

    Anyone can register in another's name. So an observer is {e verified} only once it has
    acknowledged a notification. Until then it gets no second one, and displaces none that is. *)

module Message := Riot_coap_message

type t

val make : (Message.t -> Message.outcome) -> t
(** The function sends a message once. *)

val add : t -> Riot_coap_resource.t -> Message.t -> Message.t -> Message.t
(** [add t resource request response] registers the sender, and makes the response say so. *)

val remove : t -> Message.t -> unit
(** Ends the observation that has the sender and the token of this message, if any. *)

val changed : t -> Riot_coap_resource.t -> unit

val notify : t -> (Riot_coap_resource.t -> Message.t -> Message.t) -> bool
(** Sends each observer whose turn it is what the function makes of its request. Tells whether
    there was one. *)

val time_to_next : t -> int
(** Milliseconds until {!notify} has something to do, or [max_int]. *)

val answered : t -> Message.t -> unit
(** Takes note of an empty acknowledgement or a reset. *)
