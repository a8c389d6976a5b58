open Riot
open Check

let show = function
  | Ok data -> Printf.printf "%S\n" data
  | Error error -> print_endline (I2c.string_of_error error)

let () =
  refused (fun () -> I2c.open_ 2);
  let bus = I2c.open_ 0 in
  refused (fun () -> I2c.open_ 0);
  show (I2c.read bus ~addr:0x50 ~prefix:"\x10" 2);
  show (I2c.read bus ~addr:0x50 1);
  show (I2c.read bus ~addr:0x51 1);
  assert (I2c.write_from bus ~addr:0x50 (Bytes.of_string "..\x20xy..") ~pos:2 ~len:3 = Ok ());
  let buffer = Bytes.make 4 '-' in
  assert (I2c.read_into bus ~addr:0x50 ~prefix:"\x20" buffer ~pos:1 ~len:2 = Ok ());
  print_endline (Bytes.to_string buffer);
  refused (fun () -> I2c.read bus ~addr:0x50 0);
  refused (fun () -> I2c.write bus ~addr:0x50 (String.make 65_536 'x'));
  refused (fun () -> I2c.read bus ~addr:0x80 1);
  refused (fun () -> I2c.read_into bus ~addr:0x50 ~prefix:"" buffer ~pos:max_int ~len:2);
  I2c.close bus;
  refused (fun () -> I2c.write bus ~addr:0x50 "x");

  let cs = Gpio.pin ~port:0 4 in
  refused (fun () -> Spi.open_ ~cs 2);
  Spi.with_ ~mode:3 ~speed:`Mhz_5 ~cs 0 (fun device ->
      refused (fun () -> Gpio.output cs);
      Spi.write device "";
      print_endline (Spi.read device ~prefix:"\x9f" 2);
      print_endline (Spi.transfer device "echo"));

  Adc.with_ 3 (fun line ->
      Printf.printf "%d %d\n" (Adc.read line) (Adc.read ~bits:12 line);
      refused (fun () -> Adc.read ~bits:16 line));
  refused (fun () -> Adc.open_ 8);

  refused (fun () -> Pwm.open_ ~hz:1_000_000 0);
  Pwm.with_ ~hz:1000 0 (fun pwm ->
      Pwm.set pwm ~channel:1 250;
      refused (fun () -> Pwm.set pwm ~channel:(Pwm.channels pwm) 0);
      refused (fun () -> Pwm.set pwm ~channel:0 1001));
  assert (Rng.string 8 <> Rng.string 8 && Rng.bits () >= 0);
  Printf.printf "%s %S\n" (Board.name ()) (Board.cpu_id ())
