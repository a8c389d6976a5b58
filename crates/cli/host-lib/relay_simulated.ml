(* How calls reach the relay on the simulator. *)

external next_call : unit -> string = "relay_next_call"
external reply : string -> unit = "relay_reply"

(* The host keeps its own unread input, so this stays empty. *)
type unread = { mutable held : bytes; mutable length : int; mutable ahead : int }

external take : in_channel -> unread -> Obj.t = "riot_console_take"

let unread = { held = Bytes.empty; length = 0; ahead = -1 }
let riot_console_take _ _ = take stdin unread
