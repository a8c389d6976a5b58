(** Internal: the messages of SNTP (RFC 4330). *)

val question : nonce:string -> string
(** The server repeats the nonce, which has 8 bytes. *)

type answer = Time of int64 | Unsynchronised | Unrelated

val answer : nonce:string -> round_trip_ms:int -> string -> answer
(** With the Unix time in milliseconds at which it arrived. It never raises. *)
