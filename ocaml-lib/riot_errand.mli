(** Internal: work with waits in it, written once for callers that wait and for those that cannot. *)

type 'a t =
  | Done of 'a
  | Wait of { until : int; ready : unit -> bool; next : unit -> 'a t }
      (** Goes on at a time of {!Riot_task.now}, or once [ready ()], which must be fit for
          {!Riot_loop.poll}. [next] must not wait. *)

val due_in : int -> int
(** The time in so many milliseconds, or now if they are negative. *)

val left : int -> int
(** Milliseconds until a time. *)

val pause : ms:int -> (unit -> 'a t) -> 'a t
val bind : 'a t -> ('a -> 'b t) -> 'b t

(** Both of these run an errand. They call [finally], as {!Riot_handle.protect} does, when
    it is done, has raised or is cancelled. *)

val await : finally:(unit -> unit) -> (unit -> 'a t) -> 'a

val in_background : finally:(unit -> unit) -> (unit -> 'a t) -> ('a -> unit) -> Riot_loop.handler
(** The function gets the result in a handler, after [finally]. *)
