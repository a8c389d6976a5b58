(** The board's buttons, numbered from 0 as RIOT's [BTN0], [BTN1] and so on. They are
    debounced, and "pressed" means pressed however they are wired. *)

type t

val count : unit -> int

val open_ : ?debounce_ms:int -> int -> t
(** Takes the button's pin. [debounce_ms] is 20 by default; see {!Riot_gpio.input}.

    @raise Invalid_argument if the board has no such button.
    @raise Riot.Busy if its pin is open already. *)

val close : t -> unit
val with_ : ?debounce_ms:int -> int -> (t -> 'a) -> 'a
val is_pressed : t -> bool
val on_press : t -> (unit -> unit) -> Riot_event.handler

val on_change : t -> (bool -> unit) -> Riot_event.handler
(** Calls the function with [true] on a press and [false] on a release. *)

val wait_press : ?timeout_ms:int -> t -> (unit, [> `Timeout ]) result
(** Waits for the next press, as {!Riot_gpio.wait} does. *)
