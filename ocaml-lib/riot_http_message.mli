(** Internal: the syntax of URLs and of HTTP/1.1 (RFC 9112). *)

exception Refused of [ `Bad_url | `Bad_header | `Too_large ]

type url = { is_secure : bool; authority : string; host : string; port : int; target : string }

val url : string -> url

val request : string -> url -> (string * string) list -> framing:string -> string
(** The head of a request with this method. [framing] is whole lines of headers. *)

val chunk : string -> string

(** {1 Responses}

    These also raise {!Riot_link.Broken}, with [`Malformed], or [`Closed] for one that is cut short. *)

type reader

val reader : (bytes -> int -> int -> int) -> reader
(** The function gives at least one byte, or raises. *)

val head : reader -> int * (string * string) list
(** The final status, and its headers. *)

val body : reader -> int * (string * string) list -> (string -> bool) -> unit
(** Hands on the body in pieces, for as long as the function agrees. *)
