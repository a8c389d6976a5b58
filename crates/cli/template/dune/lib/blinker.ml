open Riot

let start ~ms =
  let ticks = ref 0 in
  let tick () =
    incr ticks;
    if Led.count () > 0 then Led.toggle 0;
    Printf.printf "tick %d on %s\n" !ticks (Board.name ())
  in
  ignore (Timer.every ~ms tick)
