(** Sleeping, periodic work and the time since boot, on RIOT's ztimer.

    Milliseconds come from the board's low-power clock and count its ticks, so a delay
    can be up to one tick short. The longest is [max_int] ms, which is 12.4 days.

    On many boards, the nRF52 among them, that clock ticks at 1,024 Hz. Its milliseconds then
    last 977 us, and every 42nd or so lasts twice that. For even periods, use {!every_us}. *)

(** {1 Sleeping} *)

val sleep_ms : int -> unit
(** Sleeps, while handlers and fibers run. In a fiber, only that fiber sleeps. A
    negative time counts as 0. *)

val sleep_s : int -> unit
(** As {!sleep_ms}, in seconds, for any length of time. *)

external sleep_us : int -> unit = "riot_micros_sleep"
(** Sleeps for microseconds, without running handlers or fibers. Using it keeps a fast
    hardware timer running, which costs power. With RIOT's module [ztimer_ondemand_timer], that
    runs only during the sleep. *)

(** {1 Periodic wake-up} *)

type period

val period : ms:int -> period
(** A series of instants [ms] apart, the first of them [ms] from now.

    @raise Invalid_argument unless [ms] is positive. *)

val wait : period -> unit
(** Sleeps until the next instant of the series, so the time that the work in between
    takes causes no drift. If instants have passed, it returns at once, once. *)

(** {1 Handlers} *)

val after : ms:int -> (unit -> unit) -> Riot_event.handler
(** Calls the function once, [ms] from now. *)

val every : ms:int -> (unit -> unit) -> Riot_event.handler
(** Calls the function every [ms], without drift, starting [ms] from now. Ticks that are
    a whole period late are skipped, and counted in {!Riot_event.lost}. Lateness is measured
    up to [max_int] ms: after more, that much is counted, and the series may shift.

    @raise Invalid_argument unless [ms] is positive. *)

(** {1 Handlers in microseconds}

    These are as above, for up to [max_int] us, which is 17.9 minutes. They use a fast hardware
    timer, which keeps the chip's high-frequency clock on and so rules out its deeper sleep.
    RIOT runs that timer from boot on. With its module [ztimer_ondemand_timer], it runs only while
    one of these is pending, unless the program also uses {!now_us} or {!Riot_memory}. *)

val after_us : us:int -> (unit -> unit) -> Riot_event.handler

val every_us : us:int -> (unit -> unit) -> Riot_event.handler
(** @raise Invalid_argument unless [us] is positive. *)

(** {1 Time} *)

external now_ms : unit -> int64 = "riot_clock_now"
(** Milliseconds since boot. It never goes back and never wraps. *)

external now_us : unit -> int64 = "riot_micros_now"
(** Microseconds since boot, likewise. Using it keeps the timer of {!sleep_us} running for good. *)
