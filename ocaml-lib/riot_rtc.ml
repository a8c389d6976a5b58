module Loop = Riot_loop

type t = { year : int; month : int; day : int; hour : int; minute : int; second : int }

external now : unit -> t = "riot_rtc_now"
external set_clock : t -> unit = "riot_rtc_set"

(* Sets the chip's alarm, and tells whether the date has come. *)
external arm : t -> bool = "riot_rtc_arm"
external disarm : unit -> unit = "riot_rtc_disarm"
external rang : unit -> bool = "riot_rtc_rang"

let alarm_is_taken = ref false

(* The alarm's date may have come without a ring. *)
let must_look = ref false

let set date =
  set_clock date;
  must_look := true

let alarm date f =
  if !alarm_is_taken then raise (Riot_handle.Busy "Rtc: the alarm is taken");
  let handler = { Loop.stop = ignore } in
  (* Some chips ring early, so a ring is only a reason to look at the clock. *)
  let ready () =
    let looks = rang () || !must_look in
    must_look := false;
    looks && arm date
  in
  let poller = Loop.poll ~ready (fun () -> Loop.cancel handler; f (); true) in
  (try must_look := arm date with e -> Loop.cancel poller; raise e);
  alarm_is_taken := true;
  handler.stop <- (fun () -> Loop.cancel poller; disarm (); alarm_is_taken := false);
  handler
