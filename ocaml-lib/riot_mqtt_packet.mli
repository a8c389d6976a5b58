(** Internal: the packets of MQTT 3.1.1, and its rules for topics. *)

(** {1 Text} *)

val is_text : string -> bool
(** UTF-8 of up to 65,535 bytes, without control characters or non-characters. *)

val is_topic : string -> bool
val is_filter : string -> bool
val matches : filter:string -> string -> bool

(** {1 To the broker}

    The caller has checked each text. *)

type will = { topic : string; message : string; qos : int; retain : bool }

val connect : client_id:string -> keep_alive_s:int -> ?login:string * string -> ?will:will -> unit -> string

val publish : id:int -> retain:bool -> topic:string -> string -> string
(** The [id] 0 means QoS 0. *)

val subscribe : id:int -> qos:int -> string -> string
val unsubscribe : id:int -> string -> string
val acknowledge : int -> string
val ping : string
val disconnect : string

(** {1 From the broker} *)

type t =
  | Connected of int  (** With the broker's return code. *)
  | Message of { id : int; content : (string * string) option }
      (** The [id] is 0 with QoS 0. The topic and payload are skipped if they are too long. *)
  | Answer of { id : int; is_granted : bool }  (** The [id] of a ping is 0. *)

type reader

val reader : limit:int -> reader
(** It keeps up to [limit] bytes of a packet. *)

val read : reader -> (bytes -> int -> int -> int) -> t option
(** Calls the function once, for no more bytes than the packet has left.

    @raise Riot_link.Broken with [`Malformed]. *)
