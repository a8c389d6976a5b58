(** Internal: the functions of [String] that OCaml 4.12 lacks. *)

val fold_left : ('a -> char -> 'a) -> 'a -> string -> 'a
val for_all : (char -> bool) -> string -> bool
val starts_with : prefix:string -> string -> bool
val get_uint16_le : string -> int -> int
val get_uint16_be : string -> int -> int
val get_int32_be : string -> int -> int32
