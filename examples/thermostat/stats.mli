(** Temperatures and heating over a stretch of time. *)

type t

val empty : t
val add : t -> celsius:float -> heated_s:int -> t
val to_string : t -> string
