(** Internal: a stream of bytes over TCP, with or without TLS, whose operations never wait.

    TLS comes in as a function, so a program that passes none does not link it. *)

type tls_error = [ `Untrusted | `Wrong_name | `Expired | `Unsupported | `Rejected | `No_memory ]
type error = [ Riot_tcp.error | tls_error | `Closed | `Malformed ]

val string_of_error : [< error ] -> string

exception Broken of error
(** [`Closed] is the peer's orderly end. *)

type t = {
  read : bytes -> int -> int -> int;  (** 0 if nothing has come yet. *)
  write : string -> int -> int -> int;
      (** 0 if there is no room yet. Writing no bytes passes on those that are held. *)
  is_flushed : unit -> bool;  (** Whether none are held. *)
  ready : reading:bool -> writing:bool -> bool;
      (** Whether that would get further, or held bytes can be passed on. It is fit for {!Riot_loop.poll}. *)
  close : unit -> unit;  (** One step, which may be repeated. *)
}

type dialled = (t, error) result Riot_errand.t

type layer = host:string -> due:int -> t -> t * (unit -> dialled)
(** A link on top of another, and the errand that opens it. Closing it closes both. *)

val dial :
  (finally:(unit -> unit) -> (unit -> dialled) -> 'a) -> ?tls:layer -> due:int -> string -> port:int -> 'a
(** Gives the errand that opens a link to a function such as {!Riot_errand.await}. *)

(** These two wait until [due] at the latest, and then raise [Broken `Timeout]. *)

val receive : t -> due:int -> bytes -> int -> int -> int
val send : t -> due:int -> string -> unit
