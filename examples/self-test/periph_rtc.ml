open Check
open Riot

let leap_eve = { Rtc.year = 2028; month = 2; day = 28; hour = 23; minute = 59; second = 59 }
let leap_day = { leap_eve with day = 29; hour = 0; minute = 0; second = 0 }

(* Calls [f], which takes two seconds, and sets the clock back to within a few of what it would show. *)
let borrowing_the_clock f =
  let before = Rtc.now () in
  let restore () = try Rtc.set { before with second = min 59 (before.second + 2) } with Invalid_argument _ -> () in
  Fun.protect ~finally:restore f

let run () =
  check "Rtc.set refuses a date that cannot be" (fun () ->
      assert (refused (fun () -> Rtc.set { leap_day with year = 2027 }));
      assert (refused (fun () -> Rtc.set { leap_day with hour = 24 })));
  check "Rtc runs into a leap day, and its alarm rings then" (fun () ->
      borrowing_the_clock (fun () ->
          Rtc.set leap_eve;
          let rung = ref [] in
          let alarm = Rtc.alarm leap_day (fun () -> rung := Rtc.now () :: !rung) in
          let is_taken = busy (fun () -> Rtc.alarm leap_day ignore) in
          Timer.sleep_ms 2000;
          Event.cancel alarm;
          assert is_taken;
          assert (!rung = [ leap_day ])))

let () = part "Rtc" run
