(** What the modules that [ocaml-riot bind] writes have in common: C's pointers and memory. *)

val simulated : bool
(** Whether this is the simulator. A firmware holds no code that runs only if it is. *)

(** {1 Pointers}

    They lead outside OCaml's heap, so C may keep them. [=] compares their addresses. *)

type ro
type rw

type ('target, 'access) pointer
(** ['target] names a C type, so that two modules agree on it. ['access] is {!ro} for a pointer to
    [const], and otherwise {!rw}. *)

type 'access memory = ([ `void ], 'access) pointer
(** A pointer to anything but a struct. *)

val read_only : ('target, _) pointer -> ('target, ro) pointer

val alloc : int -> rw memory
(** That many zero bytes from C's heap. They stay until {!unsafe_free}.

    @raise Out_of_memory if C's heap is full. *)

val unsafe_free : (_, rw) pointer -> unit
(** Frees what {!alloc} or a struct's [create] gave, which nothing may use afterwards. *)

val unsafe_read : (_, _) pointer -> len:int -> string
val unsafe_write : (_, rw) pointer -> string -> unit

val unsafe_offset : ('target, 'access) pointer -> bytes:int -> ('target, 'access) pointer
val unsafe_cast : (_, _) pointer -> (_, _) pointer
val unsafe_null : unit -> (_, _) pointer

(**/**)

(** For the written modules alone. [string] arguments are what a message calls the function. *)
module Unsafe : sig
  val create : size:int -> (_, rw) pointer
  val create_array : size:int -> int -> (_, rw) pointer array
  val option : ('t, 'a) pointer -> ('t, 'a) pointer option
  val or_null : ('t, 'a) pointer option -> ('t, 'a) pointer

  (** These raise for a stand-in what the call of C would, as in [check f name least most x]. *)

  val check : string -> string -> int -> int -> int -> unit
  val check_length : string -> string -> int -> int -> int -> int -> unit
  val check_text : string -> string -> string -> unit
  val check_wait : unit -> unit

  (** Results in cells of eight bytes, by their index. *)

  val cells : int -> bytes
  val bool : string -> bytes -> int -> bool
  val int : string -> bytes -> int -> int
  val unsigned : string -> bytes -> int -> int
  val int32 : string -> bytes -> int -> int32
  val uint32 : string -> bytes -> int -> int32
  val int64 : string -> bytes -> int -> int64
  val float : string -> bytes -> int -> float
  val pointer : string -> bytes -> int -> (_, _) pointer
  val text : string -> bytes -> int -> string

  val channel : unit -> int
  (** A new one, for a callback. *)

  val listen : int -> (bytes -> unit) -> Riot_event.handler

  val on_worker : (unit -> int) -> (int * bytes) list -> (unit -> 'a) -> 'a
  (** Starts a job and waits for it. Then copies back the bytes at these positions among its strings,
      and reads its results while it still exists. *)
end
