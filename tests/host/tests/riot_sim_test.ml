(* Each promise of Riot_sim's interface, on a fresh board. *)

open Riot
module Sim = Riot_sim

let test ?script f = Sim.start ?script (); f ()
let raised f = match f () with _ -> "nothing" | exception e -> Printexc.to_string e
let pin = Gpio.pin ~port:0 4
let in_ms = List.map (fun (us, level) -> (us / 1000, level))

let () =
  (* The second round finds the pin free, and no handler of the first. *)
  let ticks = ref 0 in
  for round = 1 to 2 do
    test (fun () ->
        let output = Gpio.output pin in
        ignore (Timer.every ~ms:100 (fun () -> incr ticks; Gpio.toggle output));
        Sim.advance ~ms:350;
        assert (!ticks = 3 * round && Sim.level pin);
        assert (in_ms (Sim.changes pin) = [ (100, true); (200, false); (300, true) ]))
  done

(* The board's 31-bit clocks wrap here, and the host's ints do not. *)
let () =
  List.iter
    (fun script ->
      test ~script (fun () ->
          let slow = ref 0 and fast = ref 0 and edge = ref 0L in
          ignore (Timer.every ~ms:10 (fun () -> incr slow));
          ignore (Timer.every_us ~us:10_000 (fun () -> incr fast));
          ignore (Gpio.on_timed_edge (Gpio.input pin) `Rising (fun _ ~us -> edge := us));
          Sim.play "at 900ms pin P0.4 high";
          Sim.advance ~ms:1005;
          assert (!slow = 100 && !fast = 100);
          assert (Int64.(div (sub (Timer.now_us ()) !edge) 10_000L) = 10L)))
    [ "uptime 1073500ms"; "uptime 1073741500ms" ]

let () =
  test (fun () ->
      let presses = ref 0 in
      ignore (Button.on_press (Button.open_ 0) (fun () -> incr presses));
      Sim.press 0;
      Sim.type_in "a \"#\\\r";
      assert (Console.read_line () = Ok "a \"#\\");
      Sim.advance ~ms:200;
      assert (!presses = 1);
      Sim.drive pin `High;
      assert (Gpio.read (Gpio.input pin)))

let () =
  test (fun () ->
      Sim.spi ~cs:pin (fun () ->
          let sum = ref 0 in
          fun byte -> sum := !sum + Char.code byte; Char.chr !sum);
      let spi = Spi.open_ ~cs:pin 0 in
      assert (Spi.transfer spi "\001\002" = "\001\003");
      assert (Spi.transaction spi (fun () -> Spi.write spi "\005"; Spi.transfer spi "\001") = "\006");
      Sim.uart 1 String.uppercase_ascii;
      let uart = Uart.open_ ~baud:115200 1 in
      Uart.write uart " at:\r\n";
      assert (Uart.read_line uart = Ok " AT:"))

let () =
  test (fun () ->
      let bus = I2c.open_ 0 in
      Sim.i2c ~bus:0 ~addr:9 (fun _ _ -> raise Exit);
      assert (raised (fun () -> I2c.read bus ~addr:9 1) = "Stdlib.Exit");
      Sim.i2c ~bus:0 ~addr:9 (fun _ _ -> Led.toggle 0; Ok "");
      assert (String.starts_with ~prefix:"Invalid_argument" (raised (fun () -> I2c.read bus ~addr:9 1)));
      Sim.i2c ~bus:0 ~addr:9 (fun _ _ -> Sim.drive pin `High; Ok "a");
      assert (I2c.read bus ~addr:9 2 = Ok "a\xff" && Sim.level pin);
      assert (I2c.scan bus = Ok [ 9 ]);
      assert (String.starts_with ~prefix:"Invalid_argument" (raised (fun () -> Led.toggle (1 lsl 32)))))

let () =
  test (fun () ->
      ignore (Timer.after ~ms:1 (fun () -> raise Exit));
      assert (raised (fun () -> Sim.advance ~ms:5) = "Stdlib.Exit");
      ignore (Timer.after ~ms:1 (fun () -> Led.set 0 true));
      Sim.advance ~ms:5;
      assert (Sim.led 0);
      ignore (Watchdog.start ~timeout_ms:50);
      assert (raised (fun () -> Sim.advance ~ms:100) = "Riot_sim.Reset");
      assert (raised Led.count = "Riot_sim.Reset" && not (Sim.led 0));
      Sim.boot ();
      assert (Board.reset_reason () = `Watchdog);
      ignore (Watchdog.start ~timeout_ms:50);
      Sim.cut_power ();
      Sim.advance ~ms:100;
      assert (Board.reset_reason () = `Power_on);
      assert (String.starts_with ~prefix:"Riot_sim.Stopped" (raised Console.read_line)))

let () =
  test ~script:"at 1s expect led 0 on" (fun () ->
      assert (
        raised (fun () -> Sim.advance ~ms:2000)
        = "Riot_sim.Stopped: line 1 of the script expects LED0 on, but it is off at 1.000 s"))

let () =
  Sim.start ();
  let module F = Float32 in
  let third = F.O.(F.one /. F.of_int 3) in
  assert (F.to_bits third = 0x3eaaaaabl && F.to_bits (F.sqrt (F.of_int 2)) = 0x3fb504f3l);
  assert (F.Array.(to_array (copy (make 2 third))) = [| third; third |])

(* The devices of scripts. *)
let () =
  let script =
    "i2c 0 0x44 command 0x2400 1 2 3\ni2c 0 0x50 memory 0x1234 7 8\ni2c 0 0x48 words 1 0x0102 0x0304"
  in
  test ~script (fun () ->
      let bus = I2c.open_ 0 in
      assert (I2c.write bus ~addr:0x44 "\x24\x01" = Error `Nack);
      assert (I2c.write bus ~addr:0x44 "\x24\x00" = Ok ());
      assert (I2c.read bus ~addr:0x44 3 = Ok "\001\002\003" && I2c.read bus ~addr:0x44 3 = Error `Nack);
      assert (I2c.write bus ~addr:0x50 "\x12\x36\009" = Ok ());
      assert (I2c.read bus ~addr:0x50 ~prefix:"\x12\x34" 3 = Ok "\007\008\009");
      assert (I2c.read bus ~addr:0x48 ~prefix:"\002" 2 = Ok "\003\004");
      assert (I2c.read bus ~addr:0x48 2 = Ok "\003\004"))

(* Spans that only the host's ints can hold, and a result that must have the board's width. *)
let () =
  let month = 30 * 86_400_000 and hour_us = 3_600_000_000 in
  test (fun () -> Sim.advance ~ms:month; assert (Sim.now_us () / 1000 = month));
  test (fun () -> Timer.sleep_us hour_us; assert (Sim.now_us () / 1000 = hour_us / 1000));
  test (fun () ->
      let rang = ref 0 in
      ignore (Timer.after_us ~us:hour_us (fun () -> rang := Sim.now_us ()));
      Sim.advance ~ms:month;
      assert (!rang / 1000 = hour_us / 1000));
  test (fun () -> for _ = 1 to 50 do assert (Rng.bits () lsr 30 = 0) done)
