(** The hardware watchdog, which resets the board unless it is kicked in time. Most chips
    cannot stop it, so it has no [close], and it runs on after the program has ended. *)

type t

val start : timeout_ms:int -> t
(** @raise Invalid_argument if the chip has no such time-out.
    @raise Riot.Busy if it was started before. *)

val kick : t -> unit
