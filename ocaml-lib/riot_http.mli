(** A small client of HTTP/1.1. Each request has a connection of its own, and waits as
    {!Riot_udp.receive} does. Redirections are not followed.

    A URL is [http://HOST[:PORT]/PATH], or [https://] with [tls], and is ASCII without spaces:
    see {!escape}. The time-out is for the whole exchange. *)

type error =
  [ Riot_tls.error
  | `Bad_url  (** Also [https] without [tls], and [http] with it. *)
  | `Bad_header
    (** A name that is no token, a value with a control character, or one of the client's own:
        Host, Connection, Content-Length and Transfer-Encoding. *)
  | `Too_large  (** The body is over [max_body], or the status line and headers over 4,096 bytes. *)
  | `Status of int  (** Only from {!fetch}. *) ]

val string_of_error : [< error ] -> string

type response = {
  status : int;
  headers : (string * string) list;  (** The names are in lower case. *)
  body : string;
}

val get :
  ?tls:Riot_tls.t -> ?headers:(string * string) list -> ?timeout_ms:int -> ?max_body:int ->
  string -> (response, [> error ]) result
(** The defaults are 30 s and 8,192 bytes. *)

val post :
  ?tls:Riot_tls.t -> ?headers:(string * string) list -> ?timeout_ms:int -> ?max_body:int ->
  string -> string -> (response, [> error ]) result
(** [post url body] *)

(** {1 Bodies of any length}

    The default time-out is 10 minutes. *)

val fetch :
  ?tls:Riot_tls.t -> ?headers:(string * string) list -> ?timeout_ms:int ->
  string -> (string -> (unit, ([> error ] as 'error)) result) -> (unit, 'error) result
(** [fetch url f] gets a body and gives it to [f] in pieces of up to 512 bytes, until [f] has an
    error. Any status but 200 is an error. [Http.fetch url (Update.write update)] fetches an update. *)

val post_pieces :
  ?tls:Riot_tls.t -> ?headers:(string * string) list -> ?timeout_ms:int -> ?max_body:int ->
  string -> (unit -> string option) -> (response, [> error ]) result
(** Sends what the function gives as a chunked body, until that is [None]. *)

val escape : string -> string
(** Any text as one part of a path or a query, with [%XX] for all but letters, digits and [-._~]. *)
