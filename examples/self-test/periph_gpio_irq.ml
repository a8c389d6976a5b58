(* Edges and buttons. *)

open Check
open Riot

let joined ?debounce_ms f =
  let output, input = Periph_gpio.joined_pins () in
  Gpio.with_output output (fun output -> Gpio.with_input ?debounce_ms input (f output))

(* The levels that a handler is told of, while the output changes so many times. *)
let heard output input edge ~changes =
  let levels = Buffer.create 8 in
  let handler = Gpio.on_edge input edge (fun high -> Buffer.add_char levels (if high then '1' else '0')) in
  for _ = 1 to changes do
    Gpio.toggle output;
    Timer.sleep_us 500
  done;
  Timer.sleep_ms 60;
  Event.cancel handler;
  Buffer.contents levels

let edges () =
  check "Gpio.on_edge hears each edge of its kind, in order" (fun () ->
      joined (fun output input ->
          text "111" (heard output input `Rising ~changes:6);
          text "000" (heard output input `Falling ~changes:6);
          text "101010" (heard output input `Both ~changes:6)));
  check "Gpio.on_edge hears a bouncing pin once" (fun () ->
      joined ~debounce_ms:20 (fun output input -> text "1" (heard output input `Both ~changes:7)));
  check "Gpio.on_edge counts what the queue has no room for" (fun () ->
      joined (fun output input ->
          let before = Event.lost () in
          within (32, 32) (String.length (heard output input `Both ~changes:40));
          within (8, 8) (Event.lost () - before)));
  check "Gpio.on_edge hears nothing from before it was called" (fun () ->
      joined (fun output input -> ignore (heard output input `Both ~changes:2); Gpio.toggle output);
      joined (fun output input ->
          for _ = 1 to 2 do Gpio.toggle output done;
          text "" (heard output input `Both ~changes:0)));
  check "Gpio.on_timed_edge tells when the edge was, not when it was handled" (fun () ->
      joined (fun output input ->
          let edge = ref 0L in
          let handler = Gpio.on_timed_edge input `Rising (fun _ ~us -> edge := us) in
          let before = Timer.now_us () in
          Gpio.write output true;
          Timer.sleep_us 20_000;
          Timer.sleep_ms 10;
          Event.cancel handler;
          within (0, 5_000) Int64.(to_int (sub !edge before))));
  check "Gpio.wait ends at an edge, or times out" (fun () ->
      joined (fun output input ->
          assert (Gpio.wait ~timeout_ms:20 input `Both = Error `Timeout);
          ignore (Timer.after ~ms:10 (fun () -> Gpio.write output true));
          assert (Gpio.wait ~timeout_ms:500 input `Rising = Ok true)))

let buttons () =
  check "Button: each is at rest, and there are no others" (fun () ->
      assert (refused (fun () -> Button.open_ (Button.count ())));
      for number = 0 to Button.count () - 1 do
        Button.with_ number (fun button ->
            assert (busy (fun () -> Button.open_ number));
            assert (Button.wait_press ~timeout_ms:20 button = Error `Timeout))
      done)

let () = part "Gpio's edges, and Button" (fun () -> edges (); buttons ())
