external switch_radio : bool -> unit = "riot_power_radio"
external switch_console : bool -> unit = "riot_power_console"
external switch_off : unit -> 'a = "riot_power_off"
external switch_off_until : Riot_gpio.pin -> bool -> 'a = "riot_power_off_until"

(* What the program has asked for, and how many of its fibers and handlers override that by sleeping. *)
let wants_radio = ref true
let wants_console = ref true
let sleepers = ref 0

(* It is [false] too while the radio is only about to go off. *)
let has_radio = ref true

let apply () =
  let radio = !wants_radio && !sleepers = 0 in
  if radio <> !has_radio then begin
    Riot_delivery.cancel ();
    if radio then switch_radio true else Riot_delivery.afterwards (fun () -> switch_radio false);
    has_radio := radio
  end;
  switch_console (!wants_console && !sleepers = 0)

let set_radio is_on = wants_radio := is_on; apply ()
let set_console_input is_on = wants_console := is_on; apply ()

let quietly wait =
  Riot_reserve.check ();
  incr sleepers;
  Riot_handle.protect ~finally:(fun () -> decr sleepers; apply ()) () (fun () -> apply (); wait ())

let sleep_ms ms = quietly (fun () -> Riot_timer.sleep_ms ms)
let sleep_s seconds = quietly (fun () -> Riot_timer.sleep_s seconds)
let wait ?timeout_ms pin edge = quietly (fun () -> Riot_gpio.wait ?timeout_ms pin edge)
let flush_both () = flush stdout; flush stderr
let off () = flush_both (); switch_off ()

let off_until input ~level =
  let pin = Riot_gpio.pin_of_handle input in
  flush_both ();
  switch_off_until pin level
