(** Internal: keeps a client of MQTT connected. Nothing here waits, or calls the user's code. *)

type error = [ Riot_link.error | `Denied | `Unavailable ]
type progress = Unsent | Sent | Granted | Denied

type request = { id : int; packet : string; mutable progress : progress }
(** One with the [id] 0 expects no answer. *)

type subscription = {
  filter : string;
  qos : int;
  deliver : topic:string -> string -> unit;
  mutable is_wanted : bool;  (** Clear it, and set [has_unwanted], to unsubscribe. *)
  request : request;  (** Once that is granted, each new connection renews the subscription. *)
}

type phase

type t = {
  dial : due:int -> (unit -> unit) * (unit -> Riot_link.dialled);
  hello : string;
  keep_alive_ms : int;
  timeout_ms : int;
  max_message : int;
  alarm : Riot_task.t;  (** Makes the loop turn at [due]. *)
  inbox : (string * string) Queue.t;
  mutable inbox_bytes : int;
  mutable phase : phase;
  mutable due : int;  (** When {!advance} has work, if not before. *)
  mutable pause_ms : int;
  mutable failure : error option;  (** Of the last connection, until there is a new one. *)
  mutable last_id : int;
  mutable requests : request list;  (** Whoever adds one removes it. *)
  mutable subscriptions : subscription list;
  mutable has_unwanted : bool;
}

val make :
  ?tls:Riot_link.layer -> string -> port:int -> hello:string -> keep_alive_ms:int -> timeout_ms:int ->
  max_message:int -> t

val is_connected : t -> bool
val is_closed : t -> bool
val fresh_id : t -> int

val subscribe_packet : t -> id:int -> qos:int -> string -> string
(** Asks for a higher QoS if another subscription to this filter wants one. *)

val ready : t -> eager:bool -> bool
(** Whether {!advance} has work. It is fit for {!Riot_loop.poll}. *)

val advance : t -> eager:bool -> unit
(** While a message is in the inbox it reads nothing, unless it is [eager] and an answer is due. *)

val is_inbox_full : t -> bool
(** Then nothing is read, not even an answer, until a message is taken. *)

val take_message : t -> (string * string) option
val close : t -> unit
