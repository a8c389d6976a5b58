module Handle = Riot_handle

external open_line : int -> Handle.status = "riot_adc_open"
external close_line : int -> unit = "riot_adc_close"
external sample : int -> int -> int = "riot_adc_sample"

type t = Handle.t

let open_ line =
  let missing = "Adc: the board has no such line" in
  Riot_reserve.check ();
  Handle.check (open_line line) ~missing ~taken:"Adc: the line is taken" ~unsupported:missing;
  { Handle.number = line }

let close t = Handle.close close_line t
let with_ line f = Handle.protect ~finally:close (open_ line) f
let read ?(bits = 10) t = sample (Handle.live "Adc" t) bits
