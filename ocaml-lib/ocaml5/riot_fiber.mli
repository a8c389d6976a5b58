(** Concurrent tasks in direct style. They need OCaml 5.

    A fiber runs until it waits: in {!Riot_timer.sleep_ms}, {!Riot_gpio.wait},
    {!Riot_console.read_line} or any other waiting function of this library. Then the
    other fibers and the handlers run. Nothing pre-empts a fiber, so shared data needs no
    lock. The top level may wait as a fiber does, but a handler cannot wait for a fiber.

    The program lives on after its top level while a fiber sleeps or waits for a pin or
    for input. An exception that escapes a fiber ends the program.

    A function here that raises [Out_of_memory] or [Stack_overflow] has had no effect, and the
    program may carry on. A fiber needs room for a copy of its frames, both to wait and to go on.
    If it has none to go on, it stays ready, and the top level's wait raises [Out_of_memory]. *)

type t

val spawn : (unit -> unit) -> t
(** The fiber starts when its creator next waits or ends. *)

val yield : unit -> unit
(** Lets whatever else is ready run first. *)

val join : t -> unit
(** Waits until the fiber has ended. *)

(** {1 Cancellation} *)

exception Cancelled

val cancel : t -> unit
(** Makes the fiber's present or next wait raise {!Cancelled}, once, so that it can tidy
    up and even wait again. A fiber that this exception escapes just ends, and one that
    has not started never does. *)

val with_timeout : ms:int -> (unit -> 'a) -> ('a, [> `Timeout ]) result
(** Runs the function in a new fiber and waits for its result or exception. After [ms] it
    is cancelled. Cancelling the caller cancels it too.

    It has always ended before this returns or raises, and any exception of its own but
    {!Cancelled} is raised here. If that happens to a caller that was cancelled, or the function
    had returned already, the caller gets {!Cancelled} at its next wait. If the arena stays too
    full for it to end, the program does. *)

(** {1 Channels} *)

(** Bounded first-in, first-out queues. *)
module Channel : sig
  type 'a t

  val create : ?capacity:int -> unit -> 'a t
  (** The default capacity is 1.

      @raise Invalid_argument unless it is positive. *)

  val send : 'a t -> 'a -> unit
  (** Waits while the channel is full. *)

  val receive : 'a t -> 'a
  (** Waits while the channel is empty. *)

  val try_send : 'a t -> 'a -> bool
  (** Never waits, so a handler can use it. It is [false] if the channel is full. *)

  val try_receive : 'a t -> 'a option
end
