(** Internal: things to do at a given time, in order of time.

    A time is the millisecond clock modulo 2{^ 31}, so times are compared by their
    difference, and neither the wrap of [int] nor that of RIOT's clock disturbs them. *)

type status = Live | Cancelled | Finished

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

val read_clock : unit -> int
(** [read_clock ()] is [now ()]. It also keeps a task overdue that is so late, over 12.4 days, that
    its time would seem to lie ahead.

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
