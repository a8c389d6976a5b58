(** The board as a whole. *)

external name : unit -> string = "riot_board_name"
(** RIOT's [BOARD], such as ["nrf52840-mdk"], or ["simulator"]. *)

external cpu_id : unit -> string = "riot_cpuid_get"
(** The chip's serial number, as raw bytes. *)

val reboot : unit -> 'a
(** Closes the open files, so that what was written to them is kept, gives the console 100 ms to
    send its output, and resets the board. [at_exit] functions do not run. *)

(** {1 After a reset} *)

type reset_reason =
  [ `Power_on
  | `Reset_pin
  | `Watchdog
  | `Brownout
  | `Wake  (** From a sleep so deep that it ends in a reset. *)
  | `Reboot  (** The program called {!reboot}. *)
  | `Crash  (** The program failed, as by an uncaught exception, and the board restarted. *)
  | `Push  (** [ocaml-riot push] reset the board over the serial line. *)
  | `Trial_expired  (** An update ran out of time, or ended, before it had confirmed itself. *)
  | `Software  (** A panic of RIOT's, C code or a debugger. *)
  | `Unknown ]

val reset_reason : unit -> reset_reason
(** Why the board started. Only nRF51, nRF52, STM32 and SAM0 chips are asked. On others, the pin, the
    watchdog and other software are [`Unknown], and any reset that clears the RAM is [`Power_on]. *)

val string_of_reset_reason : [< reset_reason ] -> string

val last_crash : unit -> string option
(** The uncaught exception that ended the run before this one, and then its backtrace, as they were
    printed after ["Fatal error: exception "]. The first 376 bytes are kept, in RAM, so a power cut
    loses them. *)
