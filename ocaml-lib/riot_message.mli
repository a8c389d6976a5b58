(** Internal: handlers for what C posts as bytes, or asks. *)

val listen : channel:int -> (string -> unit) -> Riot_loop.handler
(** The channels beyond 255 are for the callbacks of bound functions. *)

val answer : channel:int -> (string -> string) -> Riot_loop.handler
