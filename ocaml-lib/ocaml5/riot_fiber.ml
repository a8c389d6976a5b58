module Loop = Riot_loop
module Signal = Riot_signal
module Task = Riot_task

type t = Task.t
type _ Effect.t += Suspend : unit Effect.t

exception Cancelled = Loop.Cancelled

(* Keeps the backtrace that the exception has so far. *)
external reraise : exn -> 'a = "%reraise"

(* One line for all who wait for any fiber, so that a fiber need not carry its own. *)
let some_fiber_ended = Signal.make ()

let finish () =
  !Loop.current.status <- Finished;
  Signal.wake_all some_fiber_ended

type continuation = (unit, unit) Effect.Deep.continuation

let resume (task : t) =
  Loop.current := task;
  Effect.Deep.continue (Obj.obj task.continuation : continuation) ()

let save =
  Some
    (fun (k : continuation) ->
      !Loop.current.continuation <- Obj.repr k;
      !Loop.current.run <- resume)

let scheduler =
  let effc (type a) (request : a Effect.t) : ((a, unit) Effect.Deep.continuation -> unit) option =
    match request with Suspend -> save | _ -> None
  in
  { Effect.Deep.retc = finish; exnc = (function Cancelled -> finish () | e -> reraise e); effc }

let suspend () = Effect.perform Suspend

let spawn body =
  Loop.start ();
  Loop.suspend_fiber := suspend;
  let task =
    Task.make (fun task ->
        Loop.current := task;
        if task.status == Cancelled then finish () else Effect.Deep.match_with body () scheduler)
  in
  Loop.unpark task;
  task

let yield () = Loop.sleep_ms 0

let await_end ?timeout_ms (fiber : t) =
  Loop.await ?timeout_ms ~wait:(Signal.wait some_fiber_ended) (fun () -> fiber.status == Finished)

let join fiber = ignore (await_end fiber)

let cancel (fiber : t) =
  if fiber.status == Live then begin
    fiber.status <- Cancelled;
    Loop.unpark fiber
  end

let with_timeout ~ms f =
  let outcome = ref None in
  let child =
    spawn (fun () ->
        match f () with
        | result -> outcome := Some (Ok result)
        | exception Cancelled -> ()
        | exception e -> outcome := Some (Error e))
  in
  ignore (Riot_handle.protect ~finally:cancel child (await_end ~timeout_ms:ms));
  join child;
  match !outcome with
  | Some (Ok result) -> Ok result
  | Some (Error e) -> raise e
  | None -> Error `Timeout

module Channel = struct
  type 'a t = { items : 'a Queue.t; capacity : int; has_item : Signal.t; has_room : Signal.t }

  let create ?(capacity = 1) () =
    if capacity < 1 then invalid_arg "Fiber.Channel.create: the capacity must be positive";
    { items = Queue.create (); capacity; has_item = Signal.make (); has_room = Signal.make () }

  let try_send t item =
    Queue.length t.items < t.capacity
    && (Queue.add item t.items; Signal.wake_first t.has_item; true)

  let try_receive t =
    let item = Queue.take_opt t.items in
    if Option.is_some item then Signal.wake_first t.has_room;
    item

  let rec send t item =
    if not (try_send t item) then begin
      Signal.wait t.has_room Task.forever;
      send t item
    end

  let rec receive t =
    match try_receive t with
    | Some item -> item
    | None ->
      Signal.wait t.has_item Task.forever;
      receive t
end
