(** The board as a whole. *)

external name : unit -> string = "riot_board_name"
(** RIOT's [BOARD], such as ["nrf52840-mdk"], or ["simulator"]. *)

external cpu_id : unit -> string = "riot_cpuid_get"
(** The chip's serial number, as raw bytes. *)

val reboot : unit -> 'a
(** Closes the open files, so that what was written to them is kept, gives the console 100 ms to
    send its output, and resets the board. [at_exit] functions do not run. *)
