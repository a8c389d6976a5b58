open Riot

let ticks = ref 0

let tick () =
  incr ticks;
  if Led.count () > 0 then Led.toggle 0;
  Printf.printf "tick %d on %s\n" !ticks (Board.name ())

let () = ignore (Timer.every ~ms:1000 tick)
