(** Saving power.

    The CPU sleeps whenever the program waits. What then drains a battery is a receiver, of the
    radio or of the console, and the fast clock that it needs. In a program that uses this module
    the microsecond timer, too, runs only while something needs it. *)

val set_radio : bool -> unit
(** Switches an IEEE 802.15.4 radio. It is on at boot, if the program uses the network. While it is
    off, what is sent is lost and nothing arrives, but sockets stay open. On the simulator it
    switches the whole network.

    It stays on, for up to 5 s, until peers have acknowledged what {!Riot_tcp} has written or closed.
    A handler waits for that, here and before a sleep. The top level and fibers do not. *)

val set_console_input : bool -> unit
(** Switches the receiver of a console that is a UART. It is on at boot, if the program reads input.
    What is typed while it is off is lost, and output is not affected. A firmware that takes updates
    over the serial line keeps it on. *)

(** {1 Sleeping}

    These switch both receivers off, for the whole program, and put them back as they were.
    Handlers and fibers run meanwhile. *)

val sleep_ms : int -> unit
val sleep_s : int -> unit

val wait : ?timeout_ms:int -> Riot_gpio.input -> Riot_gpio.edge -> (bool, [> `Timeout ]) result
(** As {!Riot_gpio.wait}. *)

(** {1 Switching off}

    These first close the open files and let the console send its output, as {!Riot_board.reboot}
    does. Nothing in RAM is kept, and no timer or handler runs any more. An update that is still on
    trial is rolled back instead: call {!Riot_update.confirm} first. *)

val off : unit -> 'a
(** Only a reset starts the board again. *)

val off_until : Riot_gpio.input -> level:bool -> 'a
(** The board starts anew, with the reason [`Wake], once the pin has this level. On an nRF51 or
    nRF52 that is System OFF. Other chips sleep, and read the pin every 20 ms; a watchdog runs on there. *)
