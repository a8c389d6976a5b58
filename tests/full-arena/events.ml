(* Wherever the arena runs out, a handler is either registered or not, and no input is lost. *)
open Riot

let sleeps_in_full () =
  let start = Timer.now_ms () in
  Timer.sleep_ms 20;
  assert (Int64.sub (Timer.now_ms ()) start >= 20L)

(* A handler that could not be cancelled would keep the program from ending. *)
let handler name register =
  let last = ref (register ()) in
  Event.cancel !last;
  Sweep.run name ~after:(fun () -> Event.cancel !last; sleeps_in_full ()) (fun () ->
      last := register ();
      Sweep.fill ();
      Event.cancel !last)

let () =
  let never _ = assert false in
  handler "Timer.after" (fun () -> Timer.after ~ms:10 never);
  handler "Timer.every" (fun () -> Timer.every ~ms:10 never);
  handler "Timer.after_us" (fun () -> Timer.after_us ~us:10_000 never);
  handler "Event.on_post" (fun () -> Event.on_post ~channel:0 never);
  let date = { (Rtc.now ()) with year = 2060 } in
  handler "Rtc.alarm" (fun () -> Rtc.alarm date never);
  Sweep.run "Timer.sleep_ms" ~after:sleeps_in_full (fun () -> Timer.sleep_ms 5);
  Button.with_ 0 (fun button ->
      Sweep.run "Button.wait_press" ~after:sleeps_in_full (fun () ->
          ignore (Button.wait_press ~timeout_ms:8 button)))

(* The script sends one line over and over. *)
let line = "a line of more than thirty-two bytes"

let () =
  Uart.with_ ~baud:115200 1 (fun port ->
      ignore (Uart.read_line port);
      let place = ref 0 and byte = Bytes.create 1 in
      let read_line () =
        match Uart.read_line port with
        | Ok rest -> assert (!place + String.length rest = String.length line); place := 0
        | Error `Timeout -> assert false
      in
      Sweep.run "Uart.read_line" ~after:read_line read_line;
      Sweep.run "Uart.read" ~after:read_line (fun () ->
          ignore (Uart.read port byte ~pos:0 ~len:1);
          incr place;
          assert (Bytes.get byte 0 = line.[0])))

(* The loop needs no room of its own, nor does a handler that has nothing to do. *)
let () =
  let ticks = ref 0 and idle = Console.on_line ignore in
  let timer = Timer.every ~ms:1 (fun () -> incr ticks; if !ticks < 9 then Sweep.fill () else Sweep.hoard := []) in
  ignore (Console.read_line ~timeout_ms:10 ());
  List.iter Event.cancel [ idle; timer ];
  Printf.printf "a handler filled the arena: %b\n" (!ticks >= 9)
