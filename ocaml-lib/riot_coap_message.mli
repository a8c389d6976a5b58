(** Internal: single CoAP messages, which the board's message layer carries. *)

type kind = Confirmable | Non_confirmable | Acknowledgement | Reset
type options = (int * string) list

(** The externals know the order of these fields. *)
type t = {
  kind : kind;
  code : int;
  id : int;
  token : string;
  options : options;  (** By ascending number. *)
  payload : string;
  peer : Riot_ipv6.endpoint;
  local : string;  (** The address that it came to, and that an answer must come from. *)
  multicast : bool;
  truncated : bool;
}

type outcome = Sent | Too_large | Unreachable | Congested

external first : for_server:bool -> t option = "riot_coap_first"
(** The message that has waited longest. It stays the first until {!finish}. *)

external finish : for_server:bool -> unit = "riot_coap_finish"

external count_overflow : unit -> unit = "riot_coap_overflow"
(** Counts a message for which there was no room. *)

external fresh_token : unit -> string = "riot_coap_token"
external send : t -> outcome = "riot_coap_send"
external fresh_id : unit -> int = "riot_coap_id"

val count_unless_sent : outcome -> unit

val random : int -> int
(** A number below this bound, which is at most 65,536. *)

val same_peer : Riot_ipv6.endpoint -> Riot_ipv6.endpoint -> bool
val is_success : t -> bool

val longest_wait_ms : int
(** After this long, a confirmable message is no longer repeated or answered. *)

val segments : string -> string list
(** @raise Invalid_argument unless the path starts with a slash. *)

(** {1 Options} *)

val etag : int
val observe : int
val path : int
val format : int
val max_age : int
val query : int
val accept : int
val block2 : int
val block1 : int
val size2 : int
val size1 : int
val request_tag : int
val strings : int -> t -> string list

val number : int -> t -> int option
(** The option's value, which stops at [max_int]. *)

val with_number : int -> int option -> options -> options
(** Adds an option in its place, if there is a value. *)

val with_strings : int -> string list -> options -> options

val is_for_proxy : t -> bool

val understood : t -> bool
(** Whether each critical option is one that this library knows, and is well formed. *)

(** {1 Blocks} *)

type block = { offset : int; more : bool; size : int }

val block : int -> t -> block option
(** Reads {!block1} or {!block2} of a message that is {!understood}. *)

val with_block : int -> block option -> options -> options

val slice : string -> offset:int -> size:int -> block * string
(** The block of a body that starts at [offset], which is not beyond its end. *)

val check_block_size : int -> unit
