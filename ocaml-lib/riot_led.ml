external count : unit -> int = "riot_led_count"
external set : int -> bool -> unit = "riot_led_set"
external toggle : int -> unit = "riot_led_toggle"

let on led = set led true
let off led = set led false
