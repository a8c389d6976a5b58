(** The hardware watchdog, which resets the board unless it is kicked in time. Most chips
    cannot stop it, so it has no [close], and it runs on after the program has ended. An nRF's
    even runs on through [Board.reboot]: start it again with the same time-out, and kick it.
    A firmware that takes updates hides that, so there each run may have another time-out, or none. *)

type t

val start : timeout_ms:int -> t
(** @raise Invalid_argument if the chip has no such time-out. An nRF has 2 to 131,071 ms.
    @raise Riot.Busy if it was started before, or has kept another time-out through a reboot. *)

val kick : t -> unit
