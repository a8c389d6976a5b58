module Reserve = Riot_reserve
module Task = Riot_task

external sleep : int -> unit = "riot_timer_sleep"
external next_source : unit -> int = "riot_event_source"
external take_event : unit -> int = "riot_event_take"
external take_lost : unit -> int = "riot_event_lost"
external await_interrupt : int -> unit = "riot_event_wait"
external uncaught : exn -> 'a = "riot_uncaught"
external after_application : (unit -> unit) -> unit = "riot_after_application"

exception Cancelled

type handler = { mutable stop : unit -> unit }
type listener = { mutable source : int; mutable deliver : int -> unit }
type poller = { mutable check : unit -> bool }

let listeners = ref []
let pollers = ref []

(* How many of those have not been stopped. *)
let registered = ref 0

let top_level_woken = ref false
let top_level = Task.make (fun _ -> top_level_woken := true)
let handlers = Task.make ignore
let current = ref top_level
let in_handler () = !current == handlers

(* Lost events *)

let on_lost = ref (fun n -> prerr_endline ("Riot: events lost: " ^ string_of_int n))
let reported = ref 0
let unreported = ref 0
let saturating_add a b = if a + b < 0 then max_int else a + b
let lose n = unreported := saturating_add !unreported n

let lost () =
  lose (take_lost ());
  saturating_add !reported !unreported

let report_lost () =
  reported := lost ();
  let n = !unreported in
  unreported := 0;
  if n > 0 then !on_lost n;
  n > 0

(* One turn *)

let rec deliver source value ~heard = function
  | [] -> if not heard then lose 1
  | listener :: rest when listener.source = source ->
    listener.deliver value;
    deliver source value ~heard:true rest
  | _ :: rest -> deliver source value ~heard rest

(* The bound keeps a stream of events from starving the timers. *)
let rec deliver_queued count =
  let source = if count < 32 then next_source () else -1 in
  if source < 0 then count > 0
  else begin
    deliver source (take_event ()) ~heard:false !listeners;
    deliver_queued (count + 1)
  end

let rec run_pollers busy = function
  | [] -> busy
  | poller :: rest -> run_pollers (poller.check () || busy) rest

let turn () =
  current := handlers;
  (* An exception must not reach a [try] that the top level has around its wait. *)
  (try
     let busy = run_pollers (deliver_queued 0) !pollers in
     let busy = report_lost () || busy in
     match Task.time_to_first () with
     | 0 -> Task.run_first ()
     | timeout -> if not busy then await_interrupt timeout
   with e ->
     current := handlers;
     uncaught e);
  current := top_level

(* Waiting *)

let suspend_fiber = ref ignore

let park timeout =
  let task = !current in
  if task == handlers then begin
    await_interrupt timeout;
    ignore (Task.read_clock ())
  end
  else if task.status == Task.Live then begin
    if timeout >= 0 then Task.schedule task ~due:(Task.now () + timeout);
    if task == top_level then begin
      top_level_woken := false;
      while not !top_level_woken do
        turn ()
      done
    end
    else !suspend_fiber ()
  end

let unpark (task : Task.t) =
  let now = Task.now () in
  let already_due = Task.is_scheduled task && task.due - now <= 0 in
  if task != !current && task != handlers && task.status != Task.Finished && not already_due
  then Task.schedule task ~due:now

let check_cancelled () =
  if !current.status == Task.Cancelled then begin
    !current.status <- Task.Live;
    raise Cancelled
  end

let await ?timeout_ms ~wait ready =
  (* What is left seems to grow when it is so long past that the difference has wrapped. *)
  let rec until due ~most =
    ready ()
    ||
    let left = due - Task.now () in
    left > 0 && left <= most && (wait left; until due ~most:left)
  in
  match timeout_ms with
  | Some ms -> until (Task.now () + ms) ~most:ms
  | None ->
    while not (ready ()) do
      wait Task.forever
    done;
    true

(* Only cancellation unparks a sleeper early, so outside handlers one [park] will do. *)
let sleep_in_loop ms =
  let ms = if ms < 0 then 0 else ms in
  if in_handler () then begin
    sleep ms;
    ignore (Task.read_clock ())
  end
  else begin
    park ms;
    check_cancelled ()
  end

let run_to_end () =
  while Task.any_scheduled () || !registered > 0 do
    turn ()
  done;
  ignore (report_lost ())

(* Starting *)

let sleeper = ref sleep
let after_main = ref ignore
let sleep_ms ms = !sleeper ms
let () = after_application (fun () -> !after_main ())

let start () =
  sleeper := sleep_in_loop;
  after_main := run_to_end

(* Handlers. Stopping one must not allocate, so it is only disabled. It leaves its list when the
   next is added. *)

let stopped () = ()

let cancel handler =
  let reserve = Reserve.release () in
  let stop = handler.stop in
  handler.stop <- stopped;
  stop ();
  Reserve.restore reserve

let no_source = -1

let listen ~source deliver =
  let listener = { source; deliver } in
  let all = List.filter (fun other -> other.source <> no_source) !listeners @ [ listener ] in
  Reserve.check ();
  start ();
  listeners := all;
  incr registered;
  { stop = (fun () -> listener.source <- no_source; listener.deliver <- ignore; decr registered) }

let never () = false

let poll check =
  let poller = { check } in
  let all = List.filter (fun other -> other.check != never) !pollers @ [ poller ] in
  Reserve.check ();
  start ();
  pollers := all;
  incr registered;
  { stop = (fun () -> poller.check <- never; decr registered) }

let poll_among handlers check =
  let others = List.filter (fun other -> other.stop != stopped) !handlers in
  let poller = poll check in
  handlers := poller :: others;
  poller

let park_until ready timeout =
  let task = !current in
  let poller = poll (fun () -> if ready () then unpark task; false) in
  Riot_handle.protect ~finally:cancel poller (fun _ -> park timeout);
  check_cancelled ()
