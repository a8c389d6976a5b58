(* Against chrony. The real-time clock carries the time through a reset. *)
open Riot

let near_the_host seconds = Float.abs (seconds -. float_of_string (Setup.file "now")) < 600.

let () =
  if Sys.file_exists "synced" then Printf.printf "after a reset: %b\n" (near_the_host (Unix.time ()))
  else begin
    Printf.printf "unknown: %b, %g\n" (Clock.now () = None) (Unix.time ());
    (* It may still be starting. *)
    Setup.until (fun () -> Clock.sync ~port:(Setup.port "ntp") "::1" = Ok ());
    let all = [ Option.get (Clock.now ()); Unix.gettimeofday (); Ptime.to_float_s (Ptime_clock.now ()) ] in
    Printf.printf "known: %b\n" (List.for_all near_the_host all);
    (* Ptime has a calendar of its own to compare with. *)
    for step = -3000 to 3000 do
      let time = float step *. 9_999_991. in
      let tm = Unix.gmtime time and stamp = Option.get (Ptime.of_float_s time) in
      let date = (tm.tm_year + 1900, tm.tm_mon + 1, tm.tm_mday) in
      assert (Ptime.to_date_time stamp = (date, ((tm.tm_hour, tm.tm_min, tm.tm_sec), 0)));
      assert (Ptime.weekday stamp = [| `Sun; `Mon; `Tue; `Wed; `Thu; `Fri; `Sat |].(tm.tm_wday));
      let new_year = Option.get (Ptime.of_date (tm.tm_year + 1900, 1, 1)) in
      assert (fst (Ptime.Span.to_d_ps (Ptime.diff stamp new_year)) = tm.tm_yday)
    done;
    let now = Option.get (Clock.now_ms ()) in
    let year_at ms = try Clock.set_ms ms; (Rtc.now ()).year with Invalid_argument _ -> 0 in
    List.iter (fun ms -> Printf.printf "%d\n" (year_at ms))
      [ 1_577_836_799_999L; 1_577_836_800_000L; 3_597_523_199_999L; 3_597_523_200_000L ];
    Clock.set_ms now;
    close_out (open_out "synced");
    Board.reboot ()
  end
