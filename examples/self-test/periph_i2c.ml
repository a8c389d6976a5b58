(* No device's contents are written: the one byte that is sent selects a register. *)

open Check
open Riot

let with_bus f = ignore (Wiring.get (fun board -> board.i2c)); I2c.with_ 0 f

(* The specification reserves this address, so nothing answers to it. *)
let nobody = 0x03
let memory = 0x50

let run () =
  check "I2c refuses a bus or an address that cannot be" (fun () ->
      assert (refused (fun () -> I2c.open_ 99));
      let bus = with_bus (fun bus ->
          assert (busy (fun () -> I2c.open_ 0));
          assert (refused (fun () -> I2c.read bus ~addr:128 1));
          assert (refused (fun () -> I2c.read bus ~addr:nobody 0));
          bus)
      in
      assert (closed (fun () -> I2c.read bus ~addr:nobody 1)));
  check "I2c: a device that is absent does not acknowledge" (fun () ->
      with_bus (fun bus ->
          assert (I2c.read bus ~addr:nobody 1 = Error `Nack);
          assert (I2c.write bus ~addr:nobody "x" = Error `Nack)));
  check "I2c.read starts at the register that its prefix selects" (fun () ->
      with_bus (fun bus ->
          if Result.is_error (I2c.read bus ~addr:memory 1) then
            skip ("needs a 24C02 at 0x50 on " ^ Wiring.get (fun board -> board.i2c));
          let read prefix length = Result.get_ok (I2c.read bus ~addr:memory ~prefix length) in
          let all = read "\000" 200 in
          assert (read "\003" 1 = String.sub all 3 1 && read "\001" 2 = String.sub all 1 2);
          assert (read "\100" 100 = String.sub all 100 100)))

let () = part "I2c" run
