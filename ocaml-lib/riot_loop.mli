(** Internal: the event loop.

    The loop turns only while the top level waits, and after it has ended. It runs
    handlers and fibers one at a time, and never from within one of them. Until
    {!start} is called nothing refers to it, so a program without events omits it. *)

exception Cancelled

val start : unit -> unit
(** From now on the loop turns during {!sleep_ms} and after the top level. *)

val sleep_ms : int -> unit

(** {1 Handlers} *)

type handler = { mutable stop : unit -> unit }

val cancel : handler -> unit
(** Calls [stop], once. That is one step in the sense of {!Riot_reserve}, and may use the reserve.
    The three functions below check for room before they change anything. *)

val listen : source:int -> (int -> unit) -> handler
(** Passes on the value of each queued event from [source]. *)

val poll : (unit -> bool) -> handler
(** Calls the function on each turn. It tells whether it found anything to do. *)

val poll_among : handler list ref -> (unit -> bool) -> handler
(** As {!poll}, and keeps the handler in a device's list for as long as it is registered. *)

val on_lost : (int -> unit) ref
val lose : int -> unit
val lost : unit -> int

(** {1 Waiting} *)

val current : Riot_task.t ref
(** The top level, a fiber, or a task that stands for all handlers. *)

val in_handler : unit -> bool

val suspend_fiber : (unit -> unit) ref
(** Leaves the current fiber until its task is run. *)

val park : int -> unit
(** Waits for this many milliseconds, or {!Riot_task.forever}, or until {!unpark}. It
    may return early, so callers loop, and call {!check_cancelled} when they have
    tidied up. In a handler it returns after any interrupt. *)

val unpark : Riot_task.t -> unit

val check_cancelled : unit -> unit
(** Raises {!Cancelled}, once, if the current fiber has been cancelled. *)

val park_until : (unit -> bool) -> int -> unit
(** As {!park} and then {!check_cancelled}, but each turn asks the function whether to go on. *)

val await : ?timeout_ms:int -> wait:(int -> unit) -> (unit -> bool) -> bool
(** [await ~wait ready] calls [wait] with the time left until [ready ()], or is [false]
    when none is left. *)
