open Check
open Riot

let pins () =
  let output, input = Wiring.get (fun board -> board.pair) in
  (Wiring.gpio output, Wiring.gpio input)

(* The same, once the input has been seen to follow the output against its pull. *)
let joined_pins () =
  if Wiring.is_native () then skip "mock pins cannot be joined";
  let output, input = pins () in
  let follows level pull =
    Gpio.with_input ~pull input (fun input ->
        Gpio.with_output ~level output (fun _ -> Timer.sleep_ms 2; Gpio.read input = level))
  in
  if not (follows true `Down && follows false `Up) then begin
    let output, input = Wiring.get (fun board -> board.pair) in
    Wiring.no_jumper (output.label ^ " to " ^ input.label)
  end;
  (output, input)

let settled pin = Timer.sleep_ms 2; Gpio.read pin

let run () =
  check "Gpio refuses a pin that the chip lacks" (fun () ->
      assert (refused (fun () -> Gpio.pin ~port:0 32));
      assert (Wiring.is_native () || refused (fun () -> Gpio.input (Gpio.pin ~port:15 31))));
  check "Gpio: a pin has one handle, until that is closed" (fun () ->
      let _, pin = pins () in
      let handle = Gpio.with_input pin (fun handle -> assert (busy (fun () -> Gpio.input pin)); handle) in
      assert (closed (fun () -> Gpio.read handle));
      Gpio.close handle;
      (try Gpio.with_input pin (fun _ -> raise Exit) with Exit -> ());
      Gpio.with_input pin ignore);
  check "Gpio: an output reads as it was set" (fun () ->
      Gpio.with_output ~level:true (fst (pins ())) (fun output ->
          assert (settled output);
          Gpio.toggle output;
          assert (not (settled output));
          Gpio.write output true;
          assert (settled output)));
  check "Gpio.input follows its pull" (fun () ->
      if Wiring.is_native () then skip "mock pins have none";
      let _, pin = pins () in
      assert (Gpio.with_input ~pull:`Up pin settled);
      assert (not (Gpio.with_input ~pull:`Down pin settled)));
  check "Gpio: an input follows an output" (fun () ->
      let output, input = joined_pins () in
      Gpio.with_input input @@ fun input ->
      Gpio.with_output output @@ fun output ->
      for n = 1 to 6 do
        Gpio.toggle output;
        assert (settled input = (n mod 2 = 1))
      done);
  check "Gpio.output as an open drain only pulls low" (fun () ->
      let output, input = joined_pins () in
      Gpio.with_output ~open_drain:true ~level:true output @@ fun output ->
      assert (Gpio.with_input ~pull:`Up input settled);
      assert (not (Gpio.with_input ~pull:`Down input settled));
      Gpio.write output false;
      assert (not (Gpio.with_input ~pull:`Up input settled)))

let () = part "Gpio" run
