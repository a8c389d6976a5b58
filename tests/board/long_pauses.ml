(* Half of a 32 KB arena can be live without a long pause. More still fits, and its pauses are counted. *)
open Riot

let history = Queue.create ()

let run ~bytes ~sleeps =
  let before = Memory.long_pauses () in
  for time = 1 to 5000 do
    Queue.add (time, string_of_int time) history;
    if Queue.length history > bytes / 36 then ignore (Queue.take history);
    if sleeps then Timer.sleep_ms 1
  done;
  let oldest, text = Queue.peek history in
  Printf.printf "%d bytes: from %d = %s, long pauses %b\n" bytes oldest text (Memory.long_pauses () > before)

let () =
  run ~bytes:16_000 ~sleeps:true;
  run ~bytes:16_000 ~sleeps:false;
  run ~bytes:28_000 ~sleeps:false;
  let before = Memory.long_pauses () in
  Gc.compact ();
  Printf.printf "asked for: %d\n" (Memory.long_pauses () - before)
