(** Internal: the questions that {!Riot_dns} asks, and their answers (RFC 1035, section 4). *)

val encode_name : string -> string option
(** A host name as a message holds it, in lower case. *)

val question : id:int -> v4:bool -> string -> string
(** Asks for the addresses of an encoded name. The [id] has 16 bits. *)

type answer =
  | Addresses of Riot_ip.t list  (** At most four. None, if the name has none or does not exist. *)
  | Declined  (** The server cannot or will not say. *)
  | Unrelated  (** The datagram is malformed, or answers another question. *)

val answer : question:string -> string -> answer
(** It never raises, and takes time in proportion to the datagram's length. *)
