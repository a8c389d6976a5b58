(** The simulated board's surroundings, for tests and the toplevel.

    A program has a board from its start. Time is virtual: it passes while the program waits, in
    {!advance} or in any function of [Riot]. Handlers run meanwhile, and an exception that escapes one
    is raised by that wait. *)

exception Reset
(** The board has reset, as by [Board.reboot] or the watchdog. Every call of [Riot] raises this
    until {!boot} or {!start}. *)

exception Stopped of string
(** The run is over, for this reason: nothing could end a wait, or a script said [stop] or did not get
    what it expects. Every call raises this until {!start}. *)

(** {1 The board} *)

val start : ?script:string -> ?log:bool -> ?coap_port:int -> unit -> unit
(** A fresh board at time 0, with nothing attached or open, and no handler. Drop the handles of the
    one before. [script] is for {!play}. *)

val boot : unit -> unit
(** After a {!Reset}, makes [Riot] forget its handlers, so that the test can start its program again. *)

val cut_power : unit -> unit
(** Switches the board off and on, and does a {!boot}. What is attached stays, and the real-time
    clock runs on. *)

val log : bool -> unit
(** Whether standard error shows what the board does. *)

val play : string -> unit
(** Lines of a simulator's script, such as ["adc 0 0.5"]. Their times count from now.

    @raise Invalid_argument with the line that is wrong. *)

(** {1 Time} *)

val advance : ms:int -> unit

val now_us : unit -> int
(** Since {!start}, through resets. *)

(** {1 Pins and input} *)

val drive : Riot_gpio.pin -> [ `High | `Low | `Float ] -> unit

val press : ?ms:int -> int -> unit
(** Holds a button from now, by default for 100 ms. *)

val type_in : string -> unit
(** Types at [Riot.Console], at 115,200 baud from now. *)

val level : Riot_gpio.pin -> bool
val led : int -> bool

val changes : Riot_gpio.pin -> (int * bool) list
(** Each new level since {!start}, with its {!now_us}, oldest first. *)

val led_changes : int -> (int * bool) list

(** {1 Devices}

    A model may use this module to read the time, drive a pin or play a script, but not [Riot].
    Its exception is raised by the transfer. A later model takes an earlier one's place. *)

val i2c : bus:int -> addr:int -> (string -> int -> (string, Riot_i2c.error) result) -> unit
(** The model gets the bytes that a transfer writes, and how many it then reads. Those that it
    does not give are [0xff]. *)

val spi : cs:Riot_gpio.pin -> (unit -> char -> char) -> unit
(** The model is applied to [()] for each selection. The result answers each byte. *)

val uart : int -> (string -> string) -> unit
(** The model gets each write to this port. Its answer arrives at 115,200 baud. *)
