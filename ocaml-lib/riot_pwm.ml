module Handle = Riot_handle

external open_device : int -> Handle.status = "riot_pwm_open"
external close_device : int -> unit = "riot_pwm_close"
external start : int -> int -> int -> int = "riot_pwm_start"
external count_channels : int -> int = "riot_pwm_channels"
external set_channel : int -> int -> int -> unit = "riot_pwm_set"

type t = { device : Handle.t; hz : int; steps : int }

let open_ ~hz ?(steps = 1000) device =
  let missing = "Pwm: the board has no such modulator" in
  Riot_reserve.check ();
  Handle.check (open_device device) ~missing ~taken:"Pwm: the modulator is taken"
    ~unsupported:missing;
  match start device hz steps with
  | 0 ->
    close_device device;
    invalid_arg "Pwm: the modulator cannot reach this frequency with these steps"
  | hz -> { device = { number = device }; hz; steps }

let close t = Handle.close close_device t.device
let with_ ~hz ?steps device f = Handle.protect ~finally:close (open_ ~hz ?steps device) f
let live t = Handle.live "Pwm" t.device
let hz t = t.hz
let channels t = count_channels (live t)

let set t ~channel high =
  if high < 0 || high > t.steps then invalid_arg "Pwm.set: more steps than a period has";
  set_channel (live t) channel high
