external start_watchdog : int -> Riot_handle.status = "riot_watchdog_start"
external kick_watchdog : unit -> unit = "riot_watchdog_kick"

type t = unit

let start ~timeout_ms =
  let unsupported = "Watchdog: the chip has no such time-out" in
  Riot_handle.check (start_watchdog timeout_ms) ~missing:unsupported
    ~taken:"Watchdog: it is running already" ~unsupported

let kick () = kick_watchdog ()
