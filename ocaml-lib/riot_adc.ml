module Handle = Riot_handle

external open_line : int -> Handle.status = "riot_adc_open"
external close_line : int -> unit = "riot_adc_close"
external sample : int -> int -> int = "riot_adc_sample"

type t = { mutable line : int }

let open_ line =
  let missing = "Adc: the board has no such line" in
  Handle.check (open_line line) ~missing ~taken:"Adc: the line is taken" ~unsupported:missing;
  { line }

let close t =
  if t.line >= 0 then begin
    close_line t.line;
    t.line <- Handle.closed
  end

let with_ line f = Handle.protect ~finally:close (open_ line) f
let read ?(bits = 10) t = if t.line < 0 then raise (Handle.Closed "Adc") else sample t.line bits
