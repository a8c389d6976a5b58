module Errand = Riot_errand
module Loop = Riot_loop

(* Time for two repetitions of a segment on GNRC. src/services/tcp.rs has its twin. *)
let patience_ms = 5000
let glance_ms = 20
let schedule = ref (fun f -> f ())
let withdraw = ref ignore

let defer is_delivering f =
  let ready () = not (is_delivering ()) in
  if ready () then f ()
  else if Loop.in_handler () then begin
    ignore (Loop.await ~timeout_ms:patience_ms ~wait:(fun _ -> Loop.sleep_ms glance_ms) ready);
    f ()
  end
  else begin
    let until = Errand.due_in patience_ms and handler = ref None in
    withdraw := (fun () -> Option.iter Loop.cancel !handler);
    let errand () = Errand.Wait { until; ready; next = (fun () -> Done ()) } in
    handler := Some (Errand.in_background ~finally:ignore errand f)
  end

let watch is_delivering = schedule := defer is_delivering
let afterwards f = !schedule f
let cancel () = !withdraw ()
