module Text = Riot_text

type answer = Time of int64 | Unsynchronised | Unrelated

(* Version 4 and the mode of a client. The nonce stands where the time of sending would. *)
let question ~nonce = "\x23" ^ String.make 39 '\000' ^ nonce

(* Seconds count from 1900, and wrap in 2036. This reads them as 1970 to 2106. *)
let unix_ms message at =
  let seconds = Int64.(logand (sub (of_int32 (Text.get_int32_be message at)) 2_208_988_800L) 0xffff_ffffL) in
  Int64.(add (mul seconds 1000L) (of_int ((Text.get_uint16_be message (at + 4) * 1000) lsr 16)))

let answer ~nonce ~round_trip_ms message =
  let byte at = Char.code message.[at] in
  if String.length message < 48 || byte 0 land 7 <> 4 || String.sub message 24 8 <> nonce then Unrelated
  else if byte 0 lsr 6 = 3 || byte 1 = 0 || byte 1 > 15 || String.sub message 40 8 = String.make 8 '\000' then
    Unsynchronised
  else begin
    let sent = unix_ms message 40 and round_trip = Int64.of_int round_trip_ms in
    let held = Int64.sub sent (unix_ms message 32) in
    let travelled = if held < 0L || held > round_trip then 0L else Int64.sub round_trip held in
    Time (Int64.add sent (Int64.shift_right travelled 1))
  end
