(* A waiting fiber costs under 100 bytes. *)

open Riot

let live_bytes () =
  Gc.full_major ();
  4 * (Gc.stat ()).live_words

let cost name body =
  let before = live_bytes () in
  for n = 1 to 200 do
    ignore (Fiber.spawn (fun () -> body n))
  done;
  Fiber.yield ();
  let bytes = (live_bytes () - before) / 200 in
  if bytes < 1 || bytes >= 100 then Printf.printf "%s: %d bytes\n" name bytes

let () =
  let sum = ref 0 and channel = Fiber.Channel.create () in
  cost "sleeping" (fun n -> Timer.sleep_ms n; sum := !sum + n);
  cost "receiving" (fun n -> sum := !sum + (n * Fiber.Channel.receive channel));
  for _ = 1 to 200 do
    Fiber.Channel.send channel 2
  done;
  Timer.sleep_ms 1000;
  Printf.printf "%d\n" !sum
