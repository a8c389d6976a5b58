(* An alarm weeks ahead rings, and the clock runs on through a reset. *)

open Riot

let () =
  match Rtc.now () with
  | { year = 2020; _ } as now ->
    Rtc.set { now with year = 2083; month = 12; day = 1 };
    ignore (Rtc.alarm { now with year = 2083; month = 12; day = 31 } Board.reboot)
  | { year; month; day; _ } -> Printf.printf "%d-%d-%d\n" year month day
