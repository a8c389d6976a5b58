(** The language of the serial line. *)

type t =
  | Status
  | Mode of Control.mode
  | Time of int
  | At of int * float
  | Drop of int
  | Schedule
  | Log of int
  | Stats
  | Help

val parse : string -> (t, string) result
val help : string
