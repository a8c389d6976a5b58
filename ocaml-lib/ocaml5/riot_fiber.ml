module Loop = Riot_loop
module Reserve = Riot_reserve
module Signal = Riot_signal
module Task = Riot_task

type t = Task.t
type _ Effect.t += Suspend : unit Effect.t

exception Cancelled = Loop.Cancelled

(* Keeps the backtrace that the exception has so far. *)
external reraise : exn -> 'a = "%reraise"

(* One line for all who wait for any fiber, so that a fiber need not carry its own. *)
let some_fiber_ended = Signal.make ()

(* This and [save] end the fiber's turn, so the loop's reserve is theirs. *)
let finish () =
  ignore (Reserve.release ());
  !Loop.current.status <- Finished;
  Signal.wake_all some_fiber_ended

let fail = function
  | Cancelled -> finish ()
  | e ->
    Loop.current := Loop.handlers;
    reraise e

type continuation = (unit, unit) Effect.Deep.continuation

external check_suspend : unit -> unit = "riot_reserve_check_suspend"
external check_resume : continuation -> unit = "riot_reserve_check_resume"

(* Without the check, a lack of room could strike when the continuation has been used up. *)
let continue (task : t) =
  let k : continuation = Obj.obj task.continuation in
  check_resume k;
  Effect.Deep.continue k ()

let resume task =
  Loop.current := task;
  Loop.call continue task

let save (k : continuation) =
  ignore (Reserve.release ());
  let task = !Loop.current in
  task.continuation <- Obj.repr k;
  task.run <- resume;
  Loop.parked task

let scheduler =
  let save = Some save in
  let effc (type a) (request : a Effect.t) : ((a, unit) Effect.Deep.continuation -> unit) option =
    match request with Suspend -> save | _ -> None
  in
  { Effect.Deep.retc = finish; exnc = fail; effc }

let enter body = Effect.Deep.match_with body () scheduler

(* With the check, a fiber that can leave can also come back, unless others take the room. *)
let suspend () =
  check_suspend ();
  Effect.perform Suspend

(* A fiber that is not yet scheduled. *)
let make run =
  Loop.start ();
  Loop.allow_fibers ~suspend;
  let task = Task.make (fun task -> Loop.current := task; run task) in
  !Loop.on_spawn task;
  task

let spawn body =
  let task = make (fun task -> if task.status == Cancelled then finish () else Loop.call enter body) in
  Reserve.check ();
  Loop.unpark task;
  task

let yield () = Loop.sleep_ms 0

let join (fiber : t) =
  while fiber.status != Finished do
    Signal.wait some_fiber_ended Task.forever
  done

let cancel (fiber : t) =
  if fiber.status == Live then begin
    let reserve = Reserve.release () in
    fiber.status <- Cancelled;
    Loop.unpark fiber;
    Reserve.restore reserve
  end

(* The parent waits just once, since a second wait could fail for lack of room and leave the child
   behind. Whatever would wake it before the child has ended cancels the child instead. *)
let with_timeout ~ms f =
  Signal.refuse_handler ();
  let parent = !Loop.current in
  let result = ref (Error `Timeout) and failure = ref Cancelled and is_cut_short = ref false in
  let body () =
    (try Loop.check_cancelled (); result := Ok (f ()) with e -> failure := e);
    ignore (Reserve.release ());
    Loop.unpark parent
  in
  let child = make (fun _ -> Loop.call enter body) and go_on = ref ignore in
  let supervise _ =
    if child.status == Finished then (parent.run <- !go_on; !go_on parent)
    else (is_cut_short := true; cancel child)
  in
  let start _ =
    go_on := parent.run;
    parent.run <- supervise;
    if ms > 0 then Loop.unpark child
  in
  Loop.park_with start (if ms < 0 then 0 else ms);
  if !failure != Cancelled then raise !failure;
  if !is_cut_short || child.status != Finished then Loop.check_cancelled ();
  !result

module Channel = struct
  type 'a t = { items : 'a Queue.t; capacity : int; has_item : Signal.t; has_room : Signal.t }

  let create ?(capacity = 1) () =
    if capacity < 1 then invalid_arg "Fiber.Channel.create: the capacity must be positive";
    { items = Queue.create (); capacity; has_item = Signal.make (); has_room = Signal.make () }

  let has_room t = Queue.length t.items < t.capacity

  let try_send t item =
    has_room t && (Reserve.check (); Queue.add item t.items; Signal.wake_first t.has_item; true)

  let rec send t item =
    match try_send t item with
    | true -> ()
    | false ->
      Signal.wait t.has_room Task.forever;
      send t item
    | exception e ->
      (* This sender may have been woken for the room, which must then go to the next. *)
      let reserve = Reserve.release () in
      if has_room t then Signal.wake_first t.has_room;
      Reserve.restore reserve;
      raise e

  (* It needs no room, so a full arena can always be drained. *)
  let rec receive t =
    let reserve = Reserve.release () in
    if Queue.is_empty t.items then begin
      Reserve.restore reserve;
      Signal.wait t.has_item Task.forever;
      receive t
    end
    else begin
      let item = Queue.take t.items in
      Signal.wake_first t.has_room;
      Reserve.restore reserve;
      item
    end

  let try_receive t =
    let item = Queue.peek_opt t.items in
    if item != None then ignore (receive t);
    item
end
