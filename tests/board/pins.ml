open Riot
open Check

let pin = Gpio.pin ~port:0

let () =
  refused (fun () -> pin 32);
  refused (fun () -> Gpio.output (Gpio.pin ~port:1 16));
  refused (fun () -> Gpio.output (Gpio.pin ~port:3 0));
  refused (fun () -> Led.on 3);
  refused (fun () -> Button.open_ (Button.count ()));
  let out = Gpio.output ~level:true (Gpio.pin ~port:2 7) in
  Gpio.toggle out;
  refused (fun () -> Gpio.input (Gpio.pin ~port:2 7));
  Gpio.close out;
  let again = Gpio.output (Gpio.pin ~port:2 7) in
  Gpio.close out;
  refused (fun () -> Gpio.write out true);
  Gpio.write again true;
  (try Gpio.with_input (pin 1) (fun _ -> raise Exit) with Exit -> ());
  List.iter (fun pull -> say "%b" (Gpio.with_input ~pull (pin 1) Gpio.read)) [ `Up; `Down ];

  let input = Gpio.input (pin 2) in
  ignore (Gpio.on_edge input `Rising (fun level -> say "rising %b" level));
  let show = function Ok level -> say "edge %b" level | Error `Timeout -> say "time-out" in
  show (Gpio.wait input `Falling);
  show (Gpio.wait ~timeout_ms:50 input `Falling);
  ignore (Timer.after ~ms:10 (fun () -> Gpio.close input));
  refused (fun () -> Gpio.wait input `Both);

  (* Pin 2 has taken one of the eight lines for good. *)
  for number = 10 to 16 do
    Gpio.with_input (pin number) (fun input -> ignore (Gpio.on_edge input `Both ignore))
  done;
  refused (fun () -> Gpio.on_edge (Gpio.input (pin 17)) `Both ignore)
