(* A thermostat: an I2C thermometer, a heater's relay on P0.4, a button that changes the mode, and a
   command line on the serial port. *)

open Riot

let period_s = 10

(* A bus can glitch, so the last temperature stands until this many readings in a row have failed. *)
let tolerated_failures = 3

type state = {
  mutable mode : Control.mode;
  mutable schedule : Schedule.t;
  mutable celsius : float option;
  mutable failures : int;
  mutable heating : bool;
  mutable day : int;
  mutable today : Stats.t;
  mutable overall : Stats.t;
}

let state =
  {
    mode = Auto;
    schedule = Schedule.default;
    celsius = None;
    failures = 0;
    heating = false;
    day = 0;
    today = Stats.empty;
    overall = Stats.empty;
  }

let sensor = Sensor.open_ ~bus:0 ~addr:0x50
let relay = Gpio.output (Gpio.pin ~port:0 4)
let target () = Control.target state.mode state.schedule ~minute:(Daytime.now ()).minute

let temperature () =
  Option.fold state.celsius ~none:"no temperature" ~some:(Printf.sprintf "%.1f °C")

let on_off on = if on then "on" else "off"

let regulate () =
  let target = target () in
  let heating = Control.should_heat ~heating:state.heating ~target state.celsius in
  if heating <> state.heating then begin
    state.heating <- heating;
    Gpio.write relay heating;
    Log.add "heater %s: %s, target %.1f" (on_off heating) (temperature ()) target
  end

let measure () =
  match Sensor.read sensor with
  | Ok celsius ->
      if state.failures >= tolerated_failures then begin
        Led.off 0;
        Log.add "sensor is back after %d failures" state.failures
      end;
      state.failures <- 0;
      state.celsius <- Some celsius
  | Error error ->
      state.failures <- state.failures + 1;
      if state.failures = tolerated_failures then begin
        state.celsius <- None;
        Led.on 0;
        Log.add "sensor failed: %s" (Sensor.string_of_error error)
      end

let account () =
  let { Daytime.day; _ } = Daytime.now () in
  if day <> state.day then begin
    Log.add "day %d: %s" state.day (Stats.to_string state.today);
    state.day <- day;
    state.today <- Stats.empty
  end;
  state.celsius
  |> Option.iter (fun celsius ->
         let heated_s = if state.heating then period_s else 0 in
         state.today <- Stats.add state.today ~celsius ~heated_s;
         state.overall <- Stats.add state.overall ~celsius ~heated_s)

let tick () =
  measure ();
  regulate ();
  account ()

let set_mode mode =
  state.mode <- mode;
  Log.add "mode %s" (Control.string_of_mode mode)

let set_schedule schedule =
  state.schedule <- schedule;
  Log.add "schedule %s" (Schedule.to_string schedule)

let execute : Command.t -> (unit, string) result = function
  | Status ->
      Printf.printf "%s  %s, target %.1f, heater %s, mode %s\n%!"
        (Daytime.to_string (Daytime.now ()))
        (temperature ()) (target ()) (on_off state.heating)
        (Control.string_of_mode state.mode);
      Ok ()
  | Mode mode -> Ok (set_mode mode)
  | Time minute ->
      Daytime.set minute;
      Ok (Log.add "clock set")
  | At (minute, celsius) -> Result.map set_schedule (Schedule.add minute celsius state.schedule)
  | Drop minute -> Result.map set_schedule (Schedule.remove minute state.schedule)
  | Schedule -> Ok (print_endline (Schedule.to_string state.schedule))
  | Log last -> Ok (Log.print ~last)
  | Stats -> Ok (print_endline (Stats.to_string state.overall))
  | Help -> Ok (print_endline Command.help)

let () =
  Log.add "started on %s" (Board.name ());
  tick ();
  ignore (Timer.every ~ms:(period_s * 1000) tick);
  if Button.count () > 0 then
    ignore
      (Button.on_press (Button.open_ 0) (fun () ->
           set_mode (Control.next state.mode);
           regulate ()));
  ignore
    (Console.on_line (fun line ->
         match Result.bind (Command.parse line) execute with
         | Ok () -> regulate ()
         | Error reason -> Printf.printf "error: %s\n%!" reason))
