(* Printf on a microcontroller. It repeats, since a terminal attaches after the board has started. *)

open Riot

let () =
  let second = Timer.period ~ms:1000 in
  for seconds = 0 to max_int do
    Printf.printf "Hello from OCaml on %s, %d s after the start\n" (Board.name ()) seconds;
    Timer.wait second
  done
