(* Only a display is written to. The one byte that a memory is sent selects its register. *)

open Check
open Riot

let with_bus f = ignore (Wiring.get (fun board -> board.i2c)); I2c.with_ 0 f

(* The specification reserves this address, so nothing answers to it. *)
let nobody = 0x03
let memory = 0x50
let display = 0x3c

(* A display's "data follow", and a stripe on every other of its 64 rows. *)
let frame () = String.init 1025 (fun i -> if i = 0 then '\x40' else '\x55')

let with_device addr name f =
  with_bus (fun bus ->
      if I2c.probe bus ~addr <> Ok true then
        skip (Printf.sprintf "needs %s at 0x%x on %s" name addr (Wiring.get (fun board -> board.i2c)));
      f bus)

let with_memory f =
  with_device memory "a 24C02" (fun bus ->
      f (fun prefix length -> Result.get_ok (I2c.read bus ~addr:memory ~prefix length)))

let run () =
  check "I2c refuses a bus, an address or a length that cannot be" (fun () ->
      assert (refused (fun () -> I2c.open_ 99));
      let bus = with_bus (fun bus ->
          assert (busy (fun () -> I2c.open_ 0));
          assert (refused (fun () -> I2c.read bus ~addr:128 1));
          assert (refused (fun () -> I2c.probe bus ~addr:(-1)));
          assert (refused (fun () -> I2c.read bus ~addr:nobody 0));
          bus)
      in
      assert (closed (fun () -> I2c.read bus ~addr:nobody 1)));
  check "I2c.probe, read and write find that a device is absent" (fun () ->
      with_bus (fun bus ->
          assert (I2c.probe bus ~addr:nobody = Ok false);
          assert (I2c.read bus ~addr:nobody 1 = Error `Nack);
          assert (I2c.write bus ~addr:nobody "x" = Error `Nack);
          assert (I2c.write bus ~addr:nobody (frame ()) = Error `Nack)));
  check "I2c.scan lists what probe finds" (fun () ->
      with_bus (fun bus ->
          let answers addr = I2c.probe bus ~addr = Ok true in
          assert (I2c.scan bus = Ok (List.filter answers (List.init 0x70 (( + ) 0x08))))));
  check "I2c.read starts at the register that its prefix selects" (fun () ->
      with_memory (fun read ->
          let all = read "\000" 200 in
          assert (read "\003" 1 = String.sub all 3 1 && read "\001" 2 = String.sub all 1 2);
          assert (read "\100" 100 = String.sub all 100 100)));
  check "I2c.read takes 1,025 bytes at once" (fun () ->
      with_memory (fun read ->
          (* The memory has 256 bytes, and then starts again. *)
          let once = read "\000" 128 ^ read "\128" 128 in
          String.iteri (fun i byte -> assert (byte = once.[i mod 256])) (read "\000" 1025)));
  check "I2c.write sends a frame of 1,025 bytes" (fun () ->
      with_device display "an SSD1306" (fun bus -> assert (I2c.write bus ~addr:display (frame ()) = Ok ())))

let () = part "I2c" run
