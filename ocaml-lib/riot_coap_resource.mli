(** Internal: CoAP resources, and their list in the link format of RFC 6690. *)

open Riot_coap_terms

type handler = request -> response

type t = {
  segments : string list;
  attributes : (string * string) list;
  observable : bool;
  multicast : bool;
  handlers : (meth * handler option) list;
  receive : (request -> sink) option;  (** It takes a PUT or a POST block by block. *)
}

val any_observable : bool ref
(** Whether an observable one has been made. The optimiser can tell if none ever is, and then
    leaves out the code that this guards. *)

val make :
  ?attributes:(string * string) list -> ?observable:bool -> ?multicast:bool -> ?get:handler ->
  ?post:handler -> ?put:handler -> ?delete:handler -> string -> t

val any_streaming : bool ref
(** As {!any_observable}, for the resources of the next function. *)

val streaming : ?attributes:(string * string) list -> ?get:handler -> string -> (request -> sink) -> t

val uri : t -> string
(** The path, with URI escapes. *)

val find : string list -> t list -> t option

val with_index : t list -> t list
(** Adds [/.well-known/core], unless it is there.

    @raise Invalid_argument if two resources have one path. *)
