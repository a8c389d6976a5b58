type t = { day : int; minute : int }

let minutes_per_day = 24 * 60
let offset = ref 0

let now () =
  let minutes = Int64.to_int (Int64.div (Riot.Timer.now_ms ()) 60_000L) + !offset in
  { day = minutes / minutes_per_day; minute = minutes mod minutes_per_day }

let set minute = offset := !offset + minute - (now ()).minute
let string_of_minute minute = Printf.sprintf "%02d:%02d" (minute / 60) (minute mod 60)
let to_string { day; minute } = Printf.sprintf "day %d %s" day (string_of_minute minute)
