(** A CoAP server and client (RFC 7252), with Observe and block-wise transfer, on RIOT's gcoap.

    {[
      let () =
        ignore (Coap.serve [ Coap.resource "/hello" ~get:(fun _ -> Coap.content "hello") ])
    ]}

    Until {!use_dtls} is called, traffic is neither encrypted nor authenticated.

    A path is plain text with a slash before each segment. Nothing in it is an escape. *)

type meth = [ `Get | `Post | `Put | `Delete ]

type status =
  [ `Created | `Deleted | `Valid | `Changed | `Content
  | `Bad_request | `Unauthorized | `Bad_option | `Forbidden | `Not_found | `Method_not_allowed
  | `Not_acceptable | `Request_incomplete | `Precondition_failed | `Request_too_large
  | `Unsupported_format
  | `Internal_error | `Not_implemented | `Unavailable
  | `Other of int  (** Such as [`Other 429] for 4.29. *) ]

type format =
  [ `Text | `Link_format | `Xml | `Octets | `Json | `Cbor | `Senml_json | `Senml_cbor
  | `Other of int  (** By its number in IANA's registry of content formats. *) ]

type request = {
  peer : Riot_ipv6.endpoint;
  query : string list;  (** Such as [["unit=K"; "raw"]]. *)
  accept : format option;  (** The format that the client asks for. *)
  payload_format : format option;
  payload : string;  (** Whole, however many blocks it came in. *)
}

type response = {
  status : status;
  format : format option;
  max_age : int option;  (** For how many seconds the body holds. [None] means 60. *)
  body : string;
}

val content : ?format:format -> ?max_age:int -> string -> response
(** 2.05 with this body, by default as [`Text]. *)

val reply : ?format:format -> ?max_age:int -> ?body:string -> status -> response
val is_success : status -> bool

val string_of_status : status -> string
(** Such as ["4.04"]. *)

(** {1 Serving} *)

type resource

val resource :
  ?attributes:(string * string) list ->
  ?observable:bool ->
  ?multicast:bool ->
  ?get:(request -> response) ->
  ?post:(request -> response) ->
  ?put:(request -> response) ->
  ?delete:(request -> response) ->
  string ->
  resource
(** The resource at a path, with a function for each method that it allows. The [attributes],
    such as [("rt", "temperature")], describe it in [/.well-known/core].

    A GET may come to a multicast group that the node is in. Other methods may only with
    [~multicast:true]. Such a request is answered after a random delay of up to 4 s, if it succeeds.

    The functions run as handlers do (see {!Riot_event}), but if one raises, the exception is
    printed on standard error, the client gets 5.00, and the program goes on. That includes
    [Out_of_memory]. A request for which the arena has no room gets 5.00 too.

    @raise Invalid_argument unless the path starts with a slash, and the attributes' names
    are letters, digits, [-], [_] and [.]. *)

(** Where the payload of one request goes. *)
type sink = {
  write : string -> (unit, response) result;
      (** Gets each block once, in order. An [Error] is the answer, and ends the transfer. *)
  finish : unit -> response;  (** Follows the last block. *)
}

val streaming :
  ?attributes:(string * string) list -> ?get:(request -> response) -> string -> (request -> sink) -> resource
(** A resource that takes a PUT or a POST of any length, without keeping it in memory. The function
    gets the request with an empty [payload] when its first block comes. If the client goes away, the
    sink is dropped without a call. Two transfers can be under way at once.

    @raise Invalid_argument as {!resource} does. *)

val updates : ?on_installed:(unit -> unit) -> string -> resource
(** The resource at this path gives a PUT or a POST to {!Riot_update}, block by block. A refusal has its
    reason as the body. A GET gives the program's sequence number and state, as in ["7 confirmed"],
    ["8 trial"] or ["7 rolled-back"]. [ocaml-riot push] looks for it at ["/update"].

    [on_installed] is called when an update has been accepted. By default the board reboots a second later. *)

val serve : ?block_size:int -> ?max_payload:int -> resource list -> Riot_event.handler
(** Answers requests for these resources and for [/.well-known/core], until it is cancelled.
    A body goes out in blocks of at most [block_size] bytes, by default 256. A payload over
    [max_payload] bytes, by default 4,096, is refused with 4.13.

    @raise Invalid_argument if two resources have one path, or unless [block_size] is a power
    of two from 16 to 1,024.
    @raise Riot.Busy if the node serves already, or the port is taken. *)

val notify : string -> unit
(** Says that the resource at this path has changed. When the program next waits, and an
    observer is ready for more, [get] is called for it and the response is sent. So a slow observer
    misses states, but not the latest. A successful POST, PUT or DELETE
    implies this. It does nothing while the node does not serve.

    @raise Invalid_argument if the server has no such observable resource. *)

(** {1 Asking}

    [port] is 5683 by default, and 5684 with DTLS. A body over [max_body] bytes, by default
    8,192, is [`Too_large]. {!Riot_dns.resolve} gives the address for a host name. *)

type error =
  [ `Timeout
  | `Reset  (** The server rejected the message. *)
  | `Unreachable  (** As for {!Riot_udp.send}, or the DTLS handshake failed. *)
  | `Too_large
  | `Bad_response  (** Its blocks do not fit together, or it has an unknown critical option. *) ]

val request :
  ?timeout_ms:int ->
  ?port:int ->
  ?query:string list ->
  ?accept:format ->
  ?format:format ->
  ?payload:string ->
  ?block_size:int ->
  ?max_body:int ->
  meth ->
  Riot_ipv6.t ->
  string ->
  (response, error) result
(** [request `Get address path] waits for the whole response, while handlers and fibers run.
    A payload goes out in blocks as a body does in {!serve}. Such uploads to one server take turns.

    A message is repeated until it is acknowledged. [timeout_ms] is the wait for the answer to
    each, by default CoAP's 93 s. A request to a multicast group is sent once, and gives the
    first answer within 6 s. *)

val observe :
  ?port:int ->
  ?query:string list ->
  ?accept:format ->
  ?max_body:int ->
  Riot_ipv6.t ->
  string ->
  ((response, error) result -> unit) ->
  Riot_event.handler
(** Calls the function with the state of a resource, and again when it changes. A slow function
    misses states, but not the latest.

    It registers anew when a state has outlived its [max_age], and a while after an [Error],
    so it outlasts a reboot of the server. It ends when it is cancelled, or after a response
    with which the server declines or ends the observation. *)

(** {1 Protection} *)

val use_dtls : identity:string -> key:string -> unit
(** From now on the server and the client speak only DTLS 1.2, with this pre-shared key, and
    port 5683 is silent. Call it before {!serve}. The key should be 16 random bytes.

    @raise Invalid_argument unless the identity is 1 to 32 bytes and the key 1 to 16, and on
    the simulator, which has no DTLS.
    @raise Riot.Busy if the node serves already, or has another key. *)

type dropped = {
  malformed : int;  (** Cut short, or not CoAP. *)
  oversized : int;  (** Over 1,152 bytes. Such a request gets 4.13. *)
  overflow : int;  (** There was no room in the server's queue of eight requests, in another
      queue or in the arena, or an answer could not be sent. *)
}

val dropped : unit -> dropped
(** How many datagrams were of no use since the node started. *)

val ignored : unit -> int
(** How many requests to a multicast group got no answer, because they were refused or failed. *)
