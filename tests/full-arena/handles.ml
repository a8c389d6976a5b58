(* Wherever the arena runs out, a device is either open or free. *)
open Riot

let pin = Gpio.pin ~port:0 5

(* Keeps the optimiser from taking a handle apart. *)
let kept = ref []
let keep handle = kept := Obj.repr handle :: !kept

let device name open_ close with_ =
  let is_free () = close (open_ ()); List.iter (fun h -> ignore (Obj.tag h)) !kept; kept := [] in
  Sweep.run (name ^ " with_") (fun () -> with_ keep) ~after:is_free;
  Sweep.run (name ^ " with_, filled inside") ~after:is_free (fun () ->
      with_ (fun _ -> Sweep.fill ()));
  let last = ref (open_ ()) in
  close !last;
  Sweep.run (name ^ " open_ and close") ~after:(fun () -> close !last; is_free ()) (fun () ->
      last := open_ ();
      close !last)

let () =
  device "Gpio" (fun () -> Gpio.output pin) Gpio.close (Gpio.with_output pin);
  device "I2c" (fun () -> I2c.open_ 0) I2c.close (I2c.with_ 0);
  device "Spi" (fun () -> Spi.open_ ~cs:pin 0) Spi.close (Spi.with_ ~cs:pin 0);
  device "Uart" (fun () -> Uart.open_ ~baud:9600 1) Uart.close
    (Uart.with_ ~parity:`Even ~buffer:200 ~baud:9600 1);
  device "Pwm" (fun () -> Pwm.open_ ~hz:1000 0) Pwm.close (Pwm.with_ ~hz:1000 0);
  device "Adc" (fun () -> Adc.open_ 0) Adc.close (Adc.with_ 0);
  device "Button" (fun () -> Button.open_ 0) Button.close (Button.with_ 0)

let () =
  Spi.with_ ~cs:pin 0 (fun device ->
      let after () = Spi.transaction device ignore in
      Sweep.run "Spi.transaction" ~after (fun () -> Spi.transaction device (fun () -> keep (ref 0)));
      Sweep.run "Spi.transaction, filled inside" ~after (fun () -> Spi.transaction device Sweep.fill))

(* A handler that outlived its device would keep the program from ending. *)
let () =
  Sweep.run "Button with handlers" ~after:(fun () -> Button.with_ 0 ignore) (fun () ->
      Button.with_ 0 (fun button ->
          for _ = 1 to 5 do ignore (Button.on_press button ignore) done;
          ignore (Button.wait_press ~timeout_ms:0 button);
          Sweep.fill ()));
  Sweep.run "Uart with handlers" ~after:(fun () -> Uart.with_ ~baud:9600 1 ignore) (fun () ->
      Uart.with_ ~baud:9600 1 (fun port ->
          for _ = 1 to 5 do ignore (Uart.on_line port ignore) done;
          Sweep.fill ()))
