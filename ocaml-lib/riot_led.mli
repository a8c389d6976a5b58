(** The board's LEDs, numbered from 0 as RIOT's [LED0], [LED1] and so on. On a micro:bit,
    LED 0 is the centre of the display.

    All but {!count} raise [Invalid_argument] for an LED that the board does not have. *)

external count : unit -> int = "riot_led_count"

external set : int -> bool -> unit = "riot_led_set"
(** [set led true] lights it, however it is wired. *)

val on : int -> unit
val off : int -> unit
external toggle : int -> unit = "riot_led_toggle"
