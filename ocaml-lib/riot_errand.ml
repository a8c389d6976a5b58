module Loop = Riot_loop
module Task = Riot_task

type 'a t = Done of 'a | Wait of { until : int; ready : unit -> bool; next : unit -> 'a t }

(* Half of the clock's range, so that a time stays comparable when it has long passed. *)
let longest_ms = max_int / 2
let due_in ms = Task.now () + if ms < 0 then 0 else if ms > longest_ms then longest_ms else ms
let left due = due - Task.now ()
let pause ~ms next = Wait { until = due_in ms; ready = (fun () -> false); next }

let rec bind errand f =
  match errand with
  | Done result -> f result
  | Wait { until; ready; next } -> Wait { until; ready; next = (fun () -> bind (next ()) f) }

let await ~finally start =
  let rec finish = function
    | Done result -> result
    | Wait { until; ready; next } ->
      let timeout_ms = left until in
      if timeout_ms > 0 then ignore (Loop.await ~timeout_ms ~wait:(Loop.park_until ready) ready);
      finish (next ())
  in
  Riot_handle.protect ~finally () (fun () -> finish (start ()))

let in_background ~finally start deliver =
  (* The alarm only makes the loop take a turn. *)
  let alarm = Task.make ignore and handler = { Loop.stop = ignore } in
  let errand = ref (pause ~ms:0 start) in
  let advance next =
    match
      errand := next ();
      Riot_reserve.check ()
    with
    | () -> ( match !errand with Wait { until; _ } -> Task.schedule alarm ~due:until | Done _ -> ())
    | exception e ->
      Loop.cancel handler;
      raise e
  in
  let ready () =
    match !errand with Done _ -> true | Wait { until; ready; _ } -> left until <= 0 || ready ()
  in
  let act () =
    (match !errand with Wait { next; _ } -> advance next | Done _ -> ());
    (match !errand with Done result -> Loop.cancel handler; deliver result | Wait _ -> ());
    true
  in
  let poller = Loop.poll ~ready act in
  handler.stop <- (fun () -> Loop.cancel poller; Task.unschedule alarm; finally ());
  handler
