(** Internal: the client of {!Riot_coap}. *)

open Riot_coap_terms

type error = [ `Timeout | `Reset | `Unreachable | `Too_large | `Bad_response ]

val default_port : int ref

val request :
  ?timeout_ms:int -> ?port:int -> ?query:string list -> ?accept:format -> ?format:format ->
  ?payload:string -> ?block_size:int -> ?max_body:int -> meth -> Riot_ipv6.t -> string ->
  (response, error) result

val observe :
  ?port:int -> ?query:string list -> ?accept:format -> ?max_body:int -> Riot_ipv6.t -> string ->
  ((response, error) result -> unit) -> Riot_loop.handler
