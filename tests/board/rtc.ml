open Riot

let date year month day hour minute second = { Rtc.year; month; day; hour; minute; second }

let show what =
  let { Rtc.year; month; day; hour; minute; second } = Rtc.now () in
  Printf.printf "%s: %d-%02d-%02d %02d:%02d:%02d\n%!" what year month day hour minute second

let refused f =
  match f () with
  | () -> print_endline "accepted"
  | exception (Invalid_argument message | Busy message) -> print_endline message

let alarm date what = Rtc.alarm date (fun () -> show what)

let bad_dates () =
  List.iter
    (fun date -> refused (fun () -> Rtc.set date))
    [ date 2019 12 31 0 0 0; date 2084 1 1 0 0 0; date 2023 2 29 0 0 0; date 2024 4 31 0 0 0;
      date 2024 0 1 0 0 0; date 2024 13 1 0 0 0; date 2024 1 0 0 0 0; date 2024 1 1 24 0 0;
      date 2024 1 1 0 60 0; date 2024 1 1 0 0 60; date 2024 1 1 0 0 (-1) ];
  refused (fun () -> ignore (alarm (date 2024 2 30 0 0 0) "never"))

let () =
  show "start";
  bad_dates ();
  Rtc.set (date 2024 2 28 23 59 58);
  ignore (alarm (date 2024 2 29 0 0 0) "leap day");
  refused (fun () -> ignore (alarm (date 2025 1 1 0 0 0) "never"));
  Timer.sleep_ms 3100;
  Event.cancel (alarm (date 2024 2 29 0 0 2) "never");
  Timer.sleep_ms 2000;
  ignore (alarm (date 2020 1 1 0 0 0) "past");
  Timer.sleep_ms 10;
  ignore (alarm (date 2030 1 1 0 0 0) "skipped");
  Rtc.set (date 2031 6 1 12 0 0);
  Timer.sleep_ms 10;
  ignore (alarm (date 2031 6 1 12 0 1) "set back");
  Rtc.set (date 2031 6 1 11 59 59);
  Timer.sleep_ms 3100;
  Rtc.set (date 2031 12 31 23 59 59);
  ignore
    (Rtc.alarm (date 2032 1 1 0 0 0) (fun () ->
         show "new year";
         ignore (alarm (date 2032 1 1 0 0 1) "next")))
