external name : unit -> string = "riot_board_name"
external cpu_id : unit -> string = "riot_cpuid_get"
external reset : unit -> 'a = "riot_reboot_now"

let reboot () =
  flush stdout;
  flush stderr;
  reset ()
