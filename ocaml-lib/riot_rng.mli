(** The chip's hardware random number generator. For many numbers, seed [Stdlib.Random]
    once with [Random.self_init]. *)

val fill : bytes -> pos:int -> len:int -> unit
val string : int -> string

val bits : unit -> int
(** 30 random bits. *)
