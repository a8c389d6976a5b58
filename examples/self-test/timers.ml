(* Timer and Event. A delay may be a tick short. On native, a busy host can make it much longer. *)

open Check
open Riot

let clocks () =
  check "Timer.sleep_ms and sleep_s" (fun () ->
      within (99, 190) (elapsed_ms (fun () -> Timer.sleep_ms 100));
      within (0, 90) (elapsed_ms (fun () -> Timer.sleep_ms (-5)));
      within (999, 1090) (elapsed_ms (fun () -> Timer.sleep_s 1)));
  check "Timer.sleep_us and now_us agree with the other clocks" (fun () ->
      let start = Timer.now_us () and seconds = Sys.time () in
      let ms = elapsed_ms (fun () -> Timer.sleep_us 200_000) in
      let us = Int64.(to_int (sub (Timer.now_us ()) start)) in
      within (200_000, 290_000) us;
      (* A clock without a crystal may be 3% off. *)
      within (194, (us / 970) + 1) ms;
      within (ms - 1, ms + 90) (truncate (1000. *. (Sys.time () -. seconds))));
  check "Timer.now_us never goes back" (fun () ->
      let last = ref 0L in
      for _ = 1 to 1000 do
        let now = Timer.now_us () in
        assert (now >= !last);
        last := now
      done);
  check "Timer.wait does not drift" (fun () ->
      let work () =
        let period = Timer.period ~ms:50 in
        for _ = 1 to 6 do Timer.sleep_ms 30; Timer.wait period done
      in
      within (299, 390) (elapsed_ms work);
      assert (refused (fun () -> Timer.period ~ms:0)))

let handlers () =
  check "Timer.after runs handlers once and in order, unless they are cancelled" (fun () ->
      let log = Buffer.create 4 in
      let note ms letter = Timer.after ~ms (fun () -> Buffer.add_char log letter) in
      let last = note 200 'c' and cancelled = note 150 'x' in
      ignore (note 0 'a');
      ignore (note 100 'b');
      Event.cancel cancelled;
      Event.cancel cancelled;
      text "" (Buffer.contents log);
      Timer.sleep_ms 250;
      Event.cancel last;
      text "abc" (Buffer.contents log));
  check "Timer.every ticks until it is cancelled" (fun () ->
      let ticks = ref 0 in
      let ticker = Timer.every ~ms:100 (fun () -> incr ticks) in
      Timer.sleep_ms 350;
      Event.cancel ticker;
      Timer.sleep_ms 150;
      within (3, 3) !ticks;
      assert (refused (fun () -> Timer.every ~ms:0 ignore)));
  check "Event: handlers run one at a time" (fun () ->
      let log = Buffer.create 4 in
      let slow () = Buffer.add_char log '('; Timer.sleep_ms 40; Buffer.add_char log ')' in
      ignore (Timer.after ~ms:1 slow);
      ignore (Timer.after ~ms:10 slow);
      Timer.sleep_ms 150;
      text "()()" (Buffer.contents log));
  check "Event.lost counts the ticks that a busy program misses" (fun () ->
      let before = Event.lost () and told = ref 0 in
      Event.on_lost (fun count -> told := !told + count);
      let ticker = Timer.every ~ms:50 ignore in
      Timer.sleep_us 225_000;
      Timer.sleep_ms 10;
      Event.cancel ticker;
      Timer.sleep_ms 1;
      within (3, 5) (Event.lost () - before);
      assert (!told = Event.lost () - before));
  check "Event.on_post has channels 0 to 255" (fun () ->
      Event.cancel (Event.on_post ~channel:255 ignore);
      assert (refused (fun () -> Event.on_post ~channel:256 ignore)))

let run () = clocks (); handlers ()
