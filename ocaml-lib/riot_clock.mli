(** The time of day, as Unix time. [Unix.gettimeofday], [Unix.time] and [Ptime_clock] read it too,
    and count from boot until it is known.

    {b Unix time does not fit an [int]}, which has 31 bits here, so [int_of_float (Unix.time ())]
    is wrong. Keep it as an [int64] or a [float].

    A real-time clock, where the firmware has one, keeps the time through resets, and is believed
    if it shows 2026 or later. Otherwise a reset forgets the time. It may jump when it is set, so
    measure durations with {!Riot_timer.now_ms}. *)

val now_ms : unit -> int64 option
(** Milliseconds since 1970, if the time is known. *)

val now : unit -> float option
(** The same in seconds. *)

val set_ms : int64 -> unit
(** @raise Invalid_argument unless the time is in the years 2020 to 2083. *)

type error =
  [ Riot_dns.error
  | `Unreachable
  | `Unsynchronised  (** The server does not know the time itself, or declines to tell. *) ]

val string_of_error : [< error ] -> string

val sync : ?port:int -> ?timeout_ms:int -> string -> (unit, [> error ]) result
(** Sets the time by SNTP, from a host name or address. It asks every 2 s, by default for 10 s and
    on port 123, and waits as {!Riot_udp.receive} does. Call it again every day or so, since a
    crystal drifts by seconds in that time. The answer is not authenticated.

    @raise Invalid_argument unless the port is 0 to 65535. *)
