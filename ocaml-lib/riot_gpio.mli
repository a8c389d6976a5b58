(** Digital pins. A level is a [bool], and [true] is high. *)

(** {1 Pins} *)

type pin
(** The name of a pin. *)

val pin : port:int -> int -> pin
(** [pin ~port:1 4] is RIOT's [GPIO_PIN(1, 4)]: P1.4, or PB4 where ports have letters.

    @raise Invalid_argument unless the port is 0 to 15 and the number 0 to 31. *)

(** {1 Handles}

    Opening raises [Invalid_argument] if the chip has no such pin or mode, and
    {!Riot.Busy} if the pin is open already. *)

type 'direction t
type input = [ `Input ] t
type output = [ `Output ] t
type pull = [ `None | `Up | `Down ]

val input : ?pull:pull -> ?debounce_ms:int -> pin -> input
(** The default is no pull and no debouncing. With [debounce_ms], an edge is reported at
    once, and the next only when the pin has been quiet for that long. *)

val output : ?open_drain:bool -> ?level:bool -> pin -> output
(** The pin starts at [level], which is low by default. An open drain, which every chip has, drives
    only the low level. It needs a pull-up resistor, and {!read} gives the level of its line. *)

val close : _ t -> unit
(** Cancels the pin's handlers and leaves it a floating input. Closing it again does
    nothing, and any other use raises {!Riot.Closed}. *)

val with_input : ?pull:pull -> ?debounce_ms:int -> pin -> (input -> 'a) -> 'a
(** Opens the pin, calls the function, and closes the pin even if the function raises. *)

val with_output : ?open_drain:bool -> ?level:bool -> pin -> (output -> 'a) -> 'a

(** {1 Levels} *)

val read : _ t -> bool
(** The level now, without debouncing. *)

val write : output -> bool -> unit
val toggle : output -> unit

(** {1 Edges}

    These raise {!Riot.Busy} if the chip has no interrupt line left for the pin. An nRF52
    can serve 8 different pins until it is reset, and an STM32 one pin of each number. *)

type edge = [ `Rising | `Falling | `Both ]

val on_edge : input -> edge -> (bool -> unit) -> Riot_event.handler
(** Calls the function with the new level after each such edge. *)

val on_timed_edge : input -> edge -> (bool -> us:int64 -> unit) -> Riot_event.handler
(** As {!on_edge}, with what {!Riot_timer.now_us} was in the edge's interrupt. It costs power as
    that does. The time is right if the handler runs within 17 minutes of it. *)

val wait : ?timeout_ms:int -> input -> edge -> (bool, [> `Timeout ]) result
(** Waits for the next such edge, while handlers and fibers run, and gives the new level.

    @raise Invalid_argument in a handler. *)

(**/**)

external pin_of_id : int -> pin = "%identity"
external id_of_pin : pin -> int = "%identity"

val pin_of_handle : _ t -> pin
