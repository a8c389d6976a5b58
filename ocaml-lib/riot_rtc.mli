(** The real-time clock, which keeps the date. It knows neither time zones nor leap seconds.
    Whether it runs on through a reset or without power depends on the board. *)

type t = {
  year : int;  (** 2020 to 2083, which every chip can hold. *)
  month : int;  (** 1 to 12. *)
  day : int;  (** From 1. *)
  hour : int;  (** 0 to 23. *)
  minute : int;
  second : int;
}
(** [compare] puts earlier dates first. *)

val now : unit -> t
(** Until it is set, the clock shows what the chip started with, which may be in any year.

    @raise Failure if the driver cannot read the clock. *)

val set : t -> unit
(** @raise Invalid_argument if there is no such date or time, or the clock cannot hold it. *)

val alarm : t -> (unit -> unit) -> Riot_event.handler
(** [alarm date f] calls [f] once, as a handler, when the clock shows [date] or later. So a date
    that is past, or that {!set} skips, is due at once. The alarm is free again when it is
    cancelled or [f] is called, so [f] can set the next one.

    @raise Invalid_argument as {!set} does.
    @raise Riot.Busy if another alarm is waiting. *)
