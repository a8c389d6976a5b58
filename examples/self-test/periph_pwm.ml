open Check
open Riot

let open_ ?steps hz = ignore (Wiring.get (fun board -> board.pwm)); Pwm.open_ ~hz ?steps 0

let with_ ?steps hz f =
  let pwm = open_ ?steps hz in
  Fun.protect ~finally:(fun () -> Pwm.close pwm) (fun () -> f pwm)

(* For how much of the time the input is high, over some 20 periods at 100 Hz. *)
let percent_high input =
  Timer.sleep_ms 25;
  let high = ref 0 in
  for _ = 1 to 500 do
    Timer.sleep_us 370;
    if Gpio.read input then incr high
  done;
  !high / 5

(* [f] gets a function that sets a duty in percent, and gives the one measured. [finally] gets the
   input, once the modulator is closed. *)
let joined ?(finally = ignore) f =
  let channel, label, input = Wiring.get (fun board -> board.pwm_input) in
  Gpio.with_input ~pull:`Down (Wiring.gpio input) (fun pin ->
      with_ ~steps:100 100 (fun pwm ->
          let duty steps = Pwm.set pwm ~channel steps; percent_high pin in
          if duty 50 = 0 then Wiring.no_jumper (label ^ " to " ^ input.label);
          f duty);
      finally pin)

let run () =
  check "Pwm refuses what the board lacks" (fun () ->
      assert (refused (fun () -> Pwm.open_ ~hz:1000 99) && refused (fun () -> open_ 0));
      let pwm = with_ 1000 (fun pwm ->
          assert (busy (fun () -> open_ 1000));
          assert (refused (fun () -> Pwm.set pwm ~channel:(Pwm.channels pwm) 0));
          assert (refused (fun () -> Pwm.set pwm ~channel:0 1001));
          pwm)
      in
      assert (closed (fun () -> Pwm.set pwm ~channel:0 0)));
  check "Pwm reaches the rates of a servo, a tone and a motor" (fun () ->
      List.iter (fun hz -> within (hz * 95 / 100, hz * 105 / 100) (with_ hz Pwm.hz)) [ 50; 440; 10_000 ]);
  check "Pwm.set gives the duty" (fun () ->
      joined (fun duty ->
          within (20, 30) (duty 25);
          within (70, 80) (duty 75)));
  check "Pwm: the ends of the scale are steady levels" (fun () ->
      joined (fun duty ->
          within (99, 100) (duty 100);
          within (0, 0) (duty 0)));
  check "Pwm.close leaves a high channel low" (fun () ->
      joined ~finally:(fun input -> within (0, 0) (percent_high input)) (fun duty -> ignore (duty 100)))

let () = part "Pwm" run
