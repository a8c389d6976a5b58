open Riot
open Check

let frame = String.init 1025 (fun i -> if i = 0 then '\000' else Char.chr (i * 7 / 4 land 255))

let () =
  I2c.with_ 0 (fun bus ->
      List.iter (Printf.printf "%#x\n") (Result.get_ok (I2c.scan bus));
      assert (I2c.probe bus ~addr:0x3c = Ok true && I2c.probe bus ~addr:0x3d = Ok false);
      assert (I2c.probe bus ~addr:0x03 = Ok true);
      refused (fun () -> I2c.probe bus ~addr:128);
      (* The device's 256 registers wrap, so they keep the frame's end. *)
      assert (I2c.write bus ~addr:0x3c frame = Ok ());
      let last = String.sub frame 769 256 in
      assert (I2c.read bus ~addr:0x3c ~prefix:"\000" 512 = Ok (last ^ last));
      assert (I2c.write bus ~addr:0x3d frame = Error `Nack))

let () =
  let cs = Gpio.pin ~port:0 4 in
  refused (fun () -> Spi.open_ ~speed:`Khz_100 ~cs 0);
  let flash = Spi.open_ ~speed:`Khz_125 ~cs 0 and other = Spi.open_ ~cs:(Gpio.pin ~port:0 5) 0 in
  print_endline "one transaction";
  Spi.transaction flash (fun () ->
      Spi.write flash "\x9f";
      print_endline (Spi.read flash 2);
      refused (fun () -> Spi.write other "x");
      refused (fun () -> Spi.transaction flash ignore);
      print_endline (Spi.transfer flash "echo"));
  print_endline "one that raises";
  (try Spi.transaction flash (fun () -> raise Exit) with Exit -> ());
  print_endline "one that closes";
  Spi.transaction flash (fun () -> Spi.close flash);
  print_endline "one that exits";
  Spi.transaction other (fun () -> exit 0)
