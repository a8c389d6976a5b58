open Riot

let () =
  while true do
    Led.toggle 0;
    Timer.sleep_ms 250
  done
