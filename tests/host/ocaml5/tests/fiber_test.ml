(* Fibers run while time passes, and a fresh board has none. *)

open Riot

let () =
  let turns = ref 0 in
  for round = 1 to 2 do
    Riot_sim.start ();
    ignore (Fiber.spawn (fun () -> while true do Timer.sleep_ms 10; incr turns done));
    Riot_sim.advance ~ms:35;
    assert (!turns = 3 * round)
  done;
  ignore (Fiber.spawn (fun () -> Board.reboot ()));
  assert (match Riot_sim.advance ~ms:5 with () -> false | exception Riot_sim.Reset -> true)
