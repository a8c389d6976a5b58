(* Every event is either delivered or counted. *)

open Riot

let () =
  let posts = ref 0 and edges = ref 0 and bytes = ref 0 in
  ignore (Event.on_post ~channel:0 (fun _ -> incr posts));
  Timer.sleep_ms 20;
  Printf.printf "%d posts, %d lost\n" !posts (Event.lost ());
  Event.on_lost ignore;
  let before = Event.lost () in
  ignore (Gpio.on_edge (Gpio.input ~pull:`Up (Gpio.pin ~port:1 0)) `Both (fun _ -> incr edges; Timer.sleep_ms 1));
  Timer.sleep_ms 4000;
  Printf.printf "%d edges, some lost: %b\n" (!edges + Event.lost () - before) (Event.lost () > before);
  let before = Event.lost () in
  ignore (Console.on_input (fun text -> bytes := !bytes + String.length text; Timer.sleep_ms 100));
  Timer.sleep_ms 6000;
  Printf.printf "%d bytes, some lost: %b\n" (!bytes + Event.lost () - before) (Event.lost () > before);
  exit 0
