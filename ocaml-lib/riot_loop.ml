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

let call f x =
  Reserve.restore true;
  let result = f x in
  ignore (Reserve.release ());
  result

let unpark (task : Task.t) =
  let now = Task.now () in
  let already_due = Task.is_scheduled task && task.due - now <= 0 in
  if task != !current && task != handlers && task.status != Task.Finished && not already_due
  then Task.schedule task ~due:now

let check_cancelled () =
  let task = !current in
  let status = task.status in
  if status == Task.Cancelled || status == Task.Starved then begin
    task.status <- Task.Live;
    raise (if status == Task.Cancelled then Cancelled else Out_of_memory)
  end

(* Lost events *)

let on_lost = ref (fun n -> prerr_endline ("Riot: events lost: " ^ string_of_int n))
let reported = ref 0
let unreported = ref 0
let saturating_add a b = if a + b < 0 then max_int else a + b
let lose n = unreported := saturating_add !unreported n

let lost () =
  let reserve = Reserve.release () in
  lose (take_lost ());
  Reserve.restore reserve;
  saturating_add !reported !unreported

let report_lost () =
  reported := lost ();
  let n = !unreported in
  unreported := 0;
  if n > 0 then call !on_lost n;
  n > 0

(* One turn *)

let rec deliver source value ~heard = function
  | [] -> if not heard then lose 1
  | listener :: rest when listener.source = source ->
    call listener.deliver value;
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

let on_exception = ref (fun e -> uncaught e)

let turn () =
  ignore (Reserve.release ());
  current := handlers;
  (* An exception must not reach a [try] that the top level has around its wait. *)
  (try
     let busy = run_pollers (deliver_queued 0) !pollers in
     let busy = report_lost () || busy in
     match Task.time_to_first () with
     | 0 -> Task.run_first ()
     | timeout -> if not busy then await_interrupt timeout
   with e ->
     ignore (Reserve.release ());
     !on_exception e);
  current := top_level;
  Reserve.restore true

(* Fibers *)

(* A fiber is still current after an exception only if there was no room to run it. It cannot be
   told so, since that takes the same room. The top level is, which may be able to free some. *)
let on_exception_with_fibers e =
  let task = !current and was_told = top_level.status == Task.Starved in
  current := handlers;
  if task == handlers then uncaught e;
  Task.unschedule top_level;
  top_level.status <- Task.Starved;
  top_level.run top_level;
  if was_told && not !top_level_woken then uncaught e;
  unpark task

let suspend_fiber = ref ignore
let on_spawn = ref (fun (_ : Task.t) -> ())

let allow_fibers ~suspend =
  suspend_fiber := suspend;
  on_exception := on_exception_with_fibers

(* Waiting. Leaving a fiber takes room, and may fail. So a wait changes nothing until the fiber has
   left, and meanwhile keeps its arguments here. *)

let next_timeout = ref Task.forever
let next_enlist = ref ignore

let parked task =
  let enlist = !next_enlist in
  next_enlist := ignore;
  enlist task;
  if !next_timeout >= 0 then Task.schedule task ~due:(Task.now () + !next_timeout)

let park_with enlist timeout =
  let task = !current in
  if task == handlers then begin
    await_interrupt timeout;
    Task.read_clock ()
  end
  else if task.status != Task.Cancelled then begin
    Reserve.check ();
    next_timeout := timeout;
    next_enlist := enlist;
    if task == top_level then begin
      top_level.status <- Task.Live;
      top_level_woken := false;
      parked top_level;
      while not !top_level_woken do
        turn ()
      done
    end
    else !suspend_fiber ()
  end

let park timeout = park_with ignore timeout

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
    Task.read_clock ()
  end
  else begin
    park ms;
    check_cancelled ()
  end

let run_to_end () =
  top_level.status <- Task.Live;
  while Task.any_scheduled () || !registered > 0 do
    turn ();
    check_cancelled ()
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
let always () = true

let poll_in_reserve check =
  let poller = { check } in
  let all = List.filter (fun other -> other.check != never) !pollers @ [ poller ] in
  Reserve.check ();
  start ();
  pollers := all;
  incr registered;
  { stop = (fun () -> poller.check <- never; decr registered) }

let poll ?(ready = always) act = poll_in_reserve (fun () -> ready () && call act ())

let poll_among ?ready handlers act =
  let others = List.filter (fun other -> other.stop != stopped) !handlers in
  let poller = poll ?ready act in
  handlers := poller :: others;
  poller

let park_until ready timeout =
  let task = !current in
  let poller = poll_in_reserve (fun () -> if ready () then unpark task; false) in
  Riot_handle.protect ~finally:cancel poller (fun _ -> park timeout);
  check_cancelled ()
