val start : ms:int -> unit
(** Toggles the first LED with this period, and counts aloud. *)
