(* A loop that touches no device is bitten unless it kicks, and ends at the run's limit. *)
open Riot

let rec spin count = if count > 0 then spin (Sys.opaque_identity (count - 1))

let () =
  if not (Button.with_ 0 Button.is_pressed) then begin
    let watchdog = Watchdog.start ~timeout_ms:5 in
    for _ = 1 to 100 do spin 1000; Watchdog.kick watchdog done;
    print_endline "kicked in time"
  end
  else print_endline "started again";
  while true do () done
