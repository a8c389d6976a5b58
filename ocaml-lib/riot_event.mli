(** Handlers: functions that run when something happens.

    An interrupt only queues an event. Handlers run later on the program's own thread,
    while the top level waits in a function of this library, and after the top level has
    ended: the program lives on for as long as a handler is registered, or until [exit].
    The CPU sleeps in between.

    Handlers run one at a time and to completion. While one sleeps or waits for input,
    no other handler or fiber runs and events stay queued. A handler cannot wait for a
    pin or a fiber. An exception that escapes a handler ends the program as any uncaught
    exception does, even if the top level is waiting inside a [try]. *)

type handler = Riot_loop.handler

val cancel : handler -> unit
(** The handler will not run again. Cancelling it twice does nothing. *)

val on_post : channel:int -> (int -> unit) -> handler
(** [on_post ~channel f] calls [f value] for each [ocaml_vm_post(channel, value)] made
    by C code. Channels are 0 to 255. *)

val on_bytes : channel:int -> (string -> unit) -> handler
(** The same for [ocaml_vm_post_bytes]. These messages keep their order among themselves,
    but not with those of {!on_post}. *)

val on_ask : channel:int -> (string -> string) -> handler
(** [on_ask ~channel f] answers each [ocaml_vm_ask] on that channel with [f question].
    The C thread waits until then.

    @raise Riot_handle.Busy if the channel has such a handler already. *)

(** {1 Lost events}

    These are counted as lost: an event that finds the queue of 32 full, a message or a
    byte that finds its input buffer full, a post that no handler listens to, and a tick of
    {!Riot_timer.every} or {!Riot_timer.every_us} that is a whole period late. *)

val lost : unit -> int
(** How many events were lost since the program started. It stops at [max_int]. *)

val on_lost : (int -> unit) -> unit
(** Sets the handler that is told how many events were lost since it last ran. The
    default prints the number on standard error. *)
