module Input = Riot_input

external take : in_channel -> Input.unread -> int = "riot_console_take"
external swap_ending : int -> int = "riot_console_swap_ending"

let input = Input.make_shared (fun unread -> take stdin unread) ~swap_ending
let read ?timeout_ms buffer ~pos ~len = Input.read ?timeout_ms input buffer ~pos ~len
let read_line ?timeout_ms () = Input.read_line ?timeout_ms input
let on_input f = Input.on_input input f
let on_line f = Input.on_line input f
