(** A client of MQTT 3.1.1, with QoS 0 and 1.

    A client looks after its connection in the background, as a handler that never waits, and so
    keeps the program alive until {!close}. It pings an idle broker. When the connection fails, or
    an answer takes longer than the time-out, it connects again and renews its subscriptions. The
    pause before that doubles from a quarter of a second to a minute, less up to half at random.
    A renewal that the broker refuses fails the connection with [`Denied].
    Each session is clean, so what others publish meanwhile is missed, unless it is retained.

    What waits here does so as {!Riot_udp.receive} does, and may be called in a handler. *)

type t

type error =
  [ Riot_tls.error
  | `Denied  (** The broker refuses the login, the client's id or the subscription. *)
  | `Unavailable  (** The broker is out of service, or lacks MQTT 3.1.1. *)
  | `Invalid
    (** Nothing was sent, since a text is not UTF-8 of up to 65,535 bytes, has a control character,
        or is no topic or filter. *) ]

val string_of_error : [< error ] -> string

type will = { topic : string; message : string; qos : int; retain : bool }
(** What the broker publishes if the connection ends other than by {!close}. *)

val connect :
  ?port:int ->
  ?tls:Riot_tls.t ->
  ?login:string * string ->
  ?will:will ->
  ?keep_alive_s:int ->
  ?timeout_ms:int ->
  ?max_message:int ->
  client_id:string ->
  string ->
  (t, [> error ]) result
(** Makes one attempt to reach the broker at a host name or address.

    - [port] is 1883, or 8883 with [tls].
    - [login] is a name and a password.
    - [keep_alive_s] is the time between pings: 60, or 1 to 65,535.
    - [timeout_ms] is for an attempt to connect, and for each answer: 10 s.
    - [max_message] is the most bytes that a message received may have, with its topic and 4 more:
      4,096, or at least 64. A longer one is skipped, and counted in {!Riot_event.lost}.

    @raise Invalid_argument if a number is out of range. *)

val start :
  ?port:int ->
  ?tls:Riot_tls.t ->
  ?login:string * string ->
  ?will:will ->
  ?keep_alive_s:int ->
  ?timeout_ms:int ->
  ?max_message:int ->
  client_id:string ->
  string ->
  t
(** As {!connect}, but it returns at once and keeps trying, so the broker may be away at boot.

    @raise Invalid_argument also where {!connect} gives [`Invalid]. *)

val is_connected : t -> bool

val publish :
  t -> ?qos:int -> ?retain:bool -> ?timeout_ms:int -> topic:string -> string -> (unit, [> error ]) result
(** With QoS 0, the default, it is [Ok] once the network stack has the message. With QoS 1 it is
    [Ok] only once the broker has it, and a message may arrive twice.

    It waits for a connection, and with QoS 1 sends again after a new one, until the time-out,
    which by default is the client's. The error is then why the last connection failed, or else
    [`Timeout]. The message may have arrived nonetheless.

    @raise Invalid_argument unless [qos] is 0 or 1. *)

val subscribe :
  t -> ?qos:int -> string -> (topic:string -> string -> unit) -> (Riot_event.handler, [> error ]) result
(** Calls the function, as a handler, for each message that matches the filter, in which [+] is
    any level and a last [#] any number of them. It waits as {!publish} does, until the broker
    agrees. Retained messages may come before it returns. Cancelling the handler unsubscribes.

    Where filters overlap, a broker may send a message once for each, and all of them get each copy.

    While a handler waits for the broker's answer, as in {!publish} with QoS 1, up to 8 KB of
    messages are kept, and acknowledged only once handled. If more come before the answer, they stay
    with the broker, and the wait ends with [`No_memory] although the request has been sent. *)

val close : t -> unit
(** Takes leave of the broker without waiting. Whoever waits on the client gets {!Riot.Closed}.
    If the network stack has no room for the farewell, a handler tries until the time-out. *)
