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

(* How late a handler may be. On native, that is up to the host. *)
let slack_us () = if Wiring.is_native () then 90_000 else 10_000
let since start = Int64.(to_int (sub (Timer.now_us ()) start))

let microseconds () =
  check "Timer.after_us is never early, and can be cancelled" (fun () ->
      let start = Timer.now_us () and waits = ref [] in
      let note us = Timer.after_us ~us (fun () -> waits := since start :: !waits) in
      Event.cancel (note 50_000);
      ignore (note 20_500);
      Timer.sleep_ms 150;
      within (1, 1) (List.length !waits);
      within (20_500, 20_500 + slack_us ()) (List.hd !waits));
  check "Timer.every_us does not drift" (fun () ->
      let lost = Event.lost () and start = Timer.now_us () in
      let ticks = ref 0 and last = ref 0 in
      let ticker = Timer.every_us ~us:12_345 (fun () -> incr ticks; last := since start) in
      Timer.sleep_ms 400;
      Event.cancel ticker;
      let periods = !ticks + Event.lost () - lost in
      assert (periods >= 24);
      within (0, slack_us ()) (!last - (periods * 12_345));
      assert (refused (fun () -> Timer.every_us ~us:0 ignore)))

let run () = clocks (); handlers (); microseconds ()
