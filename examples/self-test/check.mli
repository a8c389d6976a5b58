(** Running checks, and counting how they end. *)

val check : string -> (unit -> unit) -> unit
(** [check name f] prints one line. The check fails if [f] raises, as [assert] does. *)

val skip : string -> 'a
(** Ends the running check, which cannot be made for this reason. *)

val leave_out : string list -> unit
(** Skips the checks whose names begin with one of these words. *)

val verdict : unit -> bool
(** Prints the totals, and tells whether nothing failed. *)

(** {1 Parts that a build may lack}

    Nothing can name a module whose file the Makefile has left out, so such a file announces itself. *)

val part : string -> (unit -> unit) -> unit

val run_part : string -> needs:string -> unit
(** Runs the part of this name, or prints that it is skipped and what it [needs]. *)

(** {1 Inside a check} *)

val text : string -> string -> unit
(** [text expected actual] *)

val within : int * int -> int -> unit
(** [within (least, most) actual] *)

val refused : (unit -> 'a) -> bool
(** Whether the function raises [Invalid_argument]. *)

val busy : (unit -> 'a) -> bool
val closed : (unit -> 'a) -> bool

val elapsed_ms : (unit -> unit) -> int

val opaque : 'a -> 'a
(** A copy that the compiler cannot foresee, so that this CPU computes with it, and not the host. *)

val pattern : int -> string
(** So many bytes, in which a piece that is lost, repeated or moved shows. *)
