(** Internal: the event loop.

    The loop turns only while the top level waits, and after it has ended. It runs
    handlers and fibers one at a time, and never from within one of them. Until
    {!start} is called nothing refers to it, so a program without events omits it.

    The loop does its own work in the reserve of {!Riot_reserve}, so a full arena does not stop
    it. That includes a task's [run], which is one step, but for what it passes to {!call}. *)

exception Cancelled

val start : unit -> unit
(** From now on the loop turns during {!sleep_ms} and after the top level. *)

val sleep_ms : int -> unit

(** {1 Handlers} *)

val call : ('a -> 'b) -> 'a -> 'b
(** How a task runs the user's code, or any other that is more than a step. *)

type handler = { mutable stop : unit -> unit }

val cancel : handler -> unit
(** Calls [stop], once. That is one step in the sense of {!Riot_reserve}, and may use the reserve.
    The functions below check for room before they change anything. *)

val listen : source:int -> (int -> unit) -> handler
(** Passes on the value of each queued event from [source]. *)

val poll : ?ready:(unit -> bool) -> (unit -> bool) -> handler
(** Calls the function on each turn in which [ready ()]. It tells whether it found anything to do.
    [ready] is a step that keeps no new block. It runs in the reserve, so a handler with nothing
    to do needs no room. *)

val poll_in_reserve : (unit -> bool) -> handler
(** For a function that uses {!call} itself, to handle the lack of room for that too. It must then
    release the reserve again. *)

val poll_among : ?ready:(unit -> bool) -> handler list ref -> (unit -> bool) -> handler
(** As {!poll}, and keeps the handler in a device's list for as long as it is registered. *)

val on_lost : (int -> unit) ref
val lose : int -> unit
val lost : unit -> int

(** {1 Waiting} *)

val current : Riot_task.t ref
(** The top level, a fiber, or a task that stands for all handlers. *)

val in_handler : unit -> bool

val handlers : Riot_task.t
(** That last one. It must be current when an exception escapes a fiber. *)

val on_spawn : (Riot_task.t -> unit) ref
(** Is told of each new fiber, while its creator is {!current}. *)

val allow_fibers : suspend:(unit -> unit) -> unit
(** [suspend] leaves the current fiber until its task is run. Once it has left, call {!parked}. *)

val parked : Riot_task.t -> unit

val park : int -> unit
(** Waits for this many milliseconds, or {!Riot_task.forever}, or until {!unpark}. It
    may return early, so callers loop, and call {!check_cancelled} when they have
    tidied up. In a handler it returns after any interrupt. *)

val park_with : (Riot_task.t -> unit) -> int -> unit
(** As {!park}. If the task does come to wait, the function gets it first, as a step that keeps no
    new block. If this raises, nothing has changed. *)

val unpark : Riot_task.t -> unit
(** Must be part of a step. *)

val check_cancelled : unit -> unit
(** Raises {!Cancelled}, once, if the current fiber has been cancelled, and [Out_of_memory] if the
    top level was woken because a fiber had no room to run. *)

val park_until : (unit -> bool) -> int -> unit
(** As {!park} and then {!check_cancelled}, but each turn asks the function whether to go on.
    It runs in the reserve, as {!poll}'s [ready] does. *)

val await : ?timeout_ms:int -> wait:(int -> unit) -> (unit -> bool) -> bool
(** [await ~wait ready] calls [wait] with the time left until [ready ()], or is [false]
    when none is left. *)
