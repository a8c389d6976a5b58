(** Internal: lets TCP finish before the radio goes off. It keeps [Tcp] out of a program that uses
    only [Power]. *)

val watch : (unit -> bool) -> unit
(** The function tells whether a peer has yet to acknowledge something. *)

val afterwards : (unit -> unit) -> unit
(** Calls the function once nothing is on its way, or after 5 s. Only a handler waits for that,
    since it would hold up the call. *)

val cancel : unit -> unit
(** Withdraws a call that is still to come. *)
