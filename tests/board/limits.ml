(* The simulator grants and refuses what an nRF52840 does. *)
open Riot
open Check

let () =
  List.iter (fun hz -> Pwm.with_ ~hz 0 (fun pwm -> assert (Pwm.hz pwm = hz))) [ 50; 440; 10_000 ];
  refused (fun () -> Pwm.open_ ~hz:2 0);
  refused (fun () -> Watchdog.start ~timeout_ms:1);
  refused (fun () -> Watchdog.start ~timeout_ms:131_072);
  refused (fun () -> Uart.open_ ~baud:31_250 1);
  refused (fun () -> Uart.open_ ~parity:`Odd ~baud:9600 1);
  refused (fun () -> Uart.open_ ~stop_bits:3 ~baud:9600 1);
  refused (fun () -> Uart.open_ ~buffer:0 ~baud:9600 1);
  refused (fun () -> Uart.open_ ~buffer:65_537 ~baud:9600 1)

(* 200 bytes arrive during each sleep. *)
let waiting ?buffer () =
  Uart.with_ ~parity:`Even ~stop_bits:2 ?buffer ~baud:115_200 1 (fun port ->
      Timer.sleep_ms 100;
      Printf.printf "%d bytes\n" (Result.get_ok (Uart.read port (Bytes.create 300) ~pos:0 ~len:300)))

let () = waiting ~buffer:200 (); waiting ()

let () =
  Gpio.with_output ~open_drain:true ~level:true (Gpio.pin ~port:0 6) (fun line ->
      (* Something else holds the line low, which must not confuse [toggle]. *)
      assert (not (Gpio.read line));
      Gpio.toggle line;
      Timer.sleep_ms 100;
      assert (not (Gpio.read line));
      Gpio.toggle line;
      assert (Gpio.read line))

let () =
  Adc.with_ 0 (fun line -> List.iter (fun bits -> say "%d" (Adc.read ~bits line)) [ 1; 6; 11 ]);
  let heater = Pwm.open_ ~hz:50 ~steps:20_000 1 in
  Pwm.set heater ~channel:0 1500;
  failwith "a crash stops the modulator"
