(** Internal: things to do at a given time, in order of time.

    A time is the millisecond clock modulo 2{^ 31}, so times are compared by their
    difference, and neither the wrap of [int] nor that of RIOT's clock disturbs them.
    A change of the schedule must be part of a step in the sense of {!Riot_reserve}. *)

type status =
  | Live
  | Cancelled  (** A fiber whose wait is to raise [Cancelled]. *)
  | Starved  (** The top level, whose wait is to raise [Out_of_memory]. *)
  | Finished

(** A timer, a fiber or the top level. Lines of tasks run through the tasks themselves,
    which keeps a waiting fiber small. *)
type t = {
  mutable due : int;
  mutable next : t;  (** Owned by this module. *)
  mutable run : t -> unit;
  mutable status : status;
  mutable behind : t;  (** Owned by [Riot_signal]. At first it is {!nowhere}. *)
  mutable continuation : Obj.t;  (** Owned by [Riot_fiber], which alone can name its type. *)
}

val nowhere : t
(** No task. *)

external now : unit -> int = "riot_timer_ticks"

val read_clock : unit -> unit
(** Keeps a task overdue that is so late, over 12.4 days, that its time would seem to lie ahead.

    It cannot tell a gap of 24.8 days between two readings from none, so after such a gap a task
    may wait for the time that it had left before. *)

val make : (t -> unit) -> t
val is_scheduled : t -> bool

val schedule : t -> due:int -> unit
(** Replaces the task's time, if it had one. Tasks with equal times keep their order. *)

val unschedule : t -> unit

val any_scheduled : unit -> bool

val forever : int
(** The time-out that never expires. It is negative. *)

val time_to_first : unit -> int
(** Milliseconds until the first task is due: 0 if it is, {!forever} if there is none. *)

val run_first : unit -> unit
(** Unschedules the first task, which must exist, and runs it. *)

(** The same for any clock that wraps with [int]. A task belongs to one agenda. *)
module Agenda : sig
  type task := t
  type t

  val make : unit -> t
  val is_empty : t -> bool
  val add : t -> task -> due:int -> now:int -> unit
  val remove : t -> task -> unit

  val time_to_first : t -> now:int -> int
  (** The agenda must not be empty. *)

  val run_first : t -> unit
end
