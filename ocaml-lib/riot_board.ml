type reset_reason =
  [ `Power_on | `Reset_pin | `Watchdog | `Brownout | `Wake | `Reboot | `Crash | `Push
  | `Trial_expired | `Software | `Unknown ]

(* Only the external builds its constructors. *)
[@@@warning "-37"]

type cause =
  | Unknown | Power_on | Reset_pin | Watchdog | Brownout | Wake | Software | Reboot | Crash | Push
  | Trial_expired

external cause : unit -> cause = "riot_reset_reason"
external report : unit -> string = "riot_crash_last"
external name : unit -> string = "riot_board_name"
external cpu_id : unit -> string = "riot_cpuid_get"
external reset : unit -> 'a = "riot_reboot_now"

let reboot () =
  flush stdout;
  flush stderr;
  reset ()

let reset_reason () =
  match cause () with
  | Unknown -> `Unknown
  | Power_on -> `Power_on
  | Reset_pin -> `Reset_pin
  | Watchdog -> `Watchdog
  | Brownout -> `Brownout
  | Wake -> `Wake
  | Software -> `Software
  | Reboot -> `Reboot
  | Crash -> `Crash
  | Push -> `Push
  | Trial_expired -> `Trial_expired

let string_of_reset_reason = function
  | `Unknown -> "unknown"
  | `Power_on -> "power on"
  | `Reset_pin -> "reset pin"
  | `Watchdog -> "watchdog"
  | `Brownout -> "brownout"
  | `Wake -> "wake"
  | `Software -> "software"
  | `Reboot -> "reboot"
  | `Crash -> "crash"
  | `Push -> "push"
  | `Trial_expired -> "trial expired"

let last_crash () = match report () with "" -> None | text -> Some text
