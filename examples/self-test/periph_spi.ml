open Check
open Riot

let cs () = Wiring.gpio (fst (Wiring.get (fun board -> board.spi)))

let looped ?mode f =
  Spi.with_ ?mode ~cs:(cs ()) 0 (fun device ->
      (* With nothing attached, MISO stays at one level. *)
      (match Spi.transfer device "\xa5" with
       | "\x00" | "\xff" -> Wiring.no_jumper (snd (Wiring.get (fun board -> board.spi)))
       | _ -> ());
      f device)

let run () =
  check "Spi takes its chip select, and refuses what the board lacks" (fun () ->
      let cs = cs () in
      assert (refused (fun () -> Spi.open_ ~cs 99) && refused (fun () -> Spi.open_ ~mode:4 ~cs 0));
      let device = Spi.open_ ~cs 0 in
      assert (busy (fun () -> Gpio.input cs));
      assert (refused (fun () -> Spi.write_from device (Bytes.create 1) ~pos:1 ~len:1));
      Spi.close device;
      assert (closed (fun () -> Spi.write device "x")));
  check "Spi.transfer in each mode, from flash and from the heap" (fun () ->
      for mode = 0 to 3 do
        looped ~mode (fun device ->
            text "a literal" (Spi.transfer device "a literal");
            assert (Spi.transfer device (pattern 600) = pattern 600))
      done);
  check "Spi.read sends zeros, and drops the answer to its prefix" (fun () ->
      looped (fun device -> assert (Spi.read device ~prefix:"ab" 3 = "\000\000\000")));
  check "Spi.transaction holds the bus, and lets go of it after an exception" (fun () ->
      let other = Wiring.gpio (fst (Wiring.get (fun board -> board.pair))) in
      Spi.with_ ~cs:other 0 @@ fun other ->
      Spi.with_ ~cs:(cs ()) 0 @@ fun device ->
      Spi.transaction device (fun () ->
          Spi.write device "a";
          assert (busy (fun () -> Spi.write other "b") && busy (fun () -> Spi.transaction device ignore)));
      (try Spi.transaction device (fun () -> raise Exit) with Exit -> ());
      Spi.write other "b");
  check "Spi.transaction has one chip select for several transfers" (fun () ->
      let cs, input = Periph_gpio.joined_pins () in
      Gpio.with_input input @@ fun input ->
      Spi.with_ ~cs 0 @@ fun device ->
      assert (Gpio.read input);
      Spi.transaction device (fun () ->
          for _ = 1 to 3 do
            Spi.write device "a";
            assert (not (Gpio.read input))
          done);
      assert (Gpio.read input))

let () = part "Spi" run
