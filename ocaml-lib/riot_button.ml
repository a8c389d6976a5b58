module Gpio = Riot_gpio

(* [8 * pin + 2 * pull + level when pressed], or -1. *)
external wiring : int -> int = "riot_gpio_button"

type t = { input : Gpio.input; pressed : bool }

let count () =
  let rec from n = if wiring n < 0 then n else from (n + 1) in
  from 0

let open_ ?(debounce_ms = 20) button =
  let wiring = wiring button in
  if wiring < 0 then invalid_arg "Button: the board has no such button";
  let pull = match (wiring lsr 1) land 3 with 1 -> `Up | 2 -> `Down | _ -> `None in
  { input = Gpio.input ~pull ~debounce_ms (Gpio.pin_of_id (wiring lsr 3));
    pressed = wiring land 1 = 1 }

let close t = Gpio.close t.input
let with_ ?debounce_ms button f = Riot_handle.protect ~finally:close (open_ ?debounce_ms button) f
let is_pressed t = Gpio.read t.input = t.pressed
let press t = if t.pressed then `Rising else `Falling
let on_press t f = Gpio.on_edge t.input (press t) (fun _ -> f ())
let on_change t f = Gpio.on_edge t.input `Both (fun level -> f (level = t.pressed))
let wait_press ?timeout_ms t = Result.map ignore (Gpio.wait ?timeout_ms t.input (press t))
