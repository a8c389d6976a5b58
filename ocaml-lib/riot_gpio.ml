module Handle = Riot_handle
module Loop = Riot_loop
module Reserve = Riot_reserve
module Task = Riot_task

(* [32 * port + number], which is also the source of the pin's events. *)
type pin = int

external pin_of_id : int -> pin = "%identity"
external id_of_pin : pin -> int = "%identity"

(* The VM's [Mode] has the same order. *)
type mode = Floating | Pull_up | Pull_down | Push_pull | Open_drain

external open_pin : pin -> mode -> bool -> Handle.status = "riot_gpio_open"
external close_pin : pin -> unit = "riot_gpio_close"
external read_pin : pin -> bool = "riot_gpio_read"
external write_pin : pin -> bool -> unit = "riot_gpio_write"
external write_drain : pin -> bool -> unit = "riot_gpio_write_drain"
external toggle_pin : pin -> unit = "riot_gpio_toggle"
external arm : pin -> mode -> int -> Handle.status = "riot_edge_arm"
external disarm : pin -> unit = "riot_edge_disarm"

type pull = [ `None | `Up | `Down ]
type edge = [ `Rising | `Falling | `Both ]

(* A set of edges is two bits. *)
let rising = 1
let falling = 2
let both = 3

(* A watcher that has stopped has no edges. It stays in its list until the next one is added,
   because stopping must not allocate. *)
type watcher = { mutable edges : int; mutable notify : bool -> unit; on_close : unit -> unit }

let is_active watcher = watcher.edges <> 0

let deactivate watcher =
  watcher.edges <- 0;
  watcher.notify <- ignore

(* What a pin needs while its interrupt is armed. *)
type watch = {
  mutable armed : int;
  mutable watchers : watcher list;
  mutable listener : Loop.handler;
  mutable reported : bool;
  mutable latest_us : int;  (** The time of the latest edge, in its low 30 bits. *)
  bouncing : Task.t;  (** Scheduled for when the pin will have been quiet long enough. *)
}

type 'direction t = {
  mutable id : pin;
  mode : mode;
  mutable released : bool;  (** The level that an open drain was last given. *)
  debounce_ms : int;
  mutable watch : watch option;
  mutable unwatch : unit -> unit;  (** A closure, so that [close] links no event code. *)
}

type input = [ `Input ] t
type output = [ `Output ] t

let no_such_pin = "Gpio: the chip has no such pin"

let pin ~port number =
  if port < 0 || port > 15 || number < 0 || number > 31 then invalid_arg no_such_pin;
  (32 * port) + number

let open_ id mode ~level ~debounce_ms =
  Reserve.check ();
  Handle.check (open_pin id mode level) ~missing:no_such_pin ~taken:"Gpio: the pin is taken"
    ~unsupported:"Gpio: the pin has no such mode";
  { id; mode; released = level; debounce_ms; watch = None; unwatch = ignore }

let input ?(pull = `None) ?(debounce_ms = 0) id =
  let mode = match pull with `None -> Floating | `Up -> Pull_up | `Down -> Pull_down in
  open_ id mode ~level:false ~debounce_ms

let output ?(open_drain = false) ?(level = false) id =
  open_ id (if open_drain then Open_drain else Push_pull) ~level ~debounce_ms:0

let close t =
  if t.id >= 0 then begin
    let reserve = Reserve.release () in
    t.unwatch ();
    close_pin t.id;
    t.id <- Handle.closed;
    Reserve.restore reserve
  end

let with_input ?pull ?debounce_ms id f =
  Handle.protect ~finally:close (input ?pull ?debounce_ms id) f

let with_output ?open_drain ?level id f =
  Handle.protect ~finally:close (output ?open_drain ?level id) f

let live { id; _ } = if id < 0 then raise (Handle.Closed "Gpio") else id
let read t = read_pin (live t)

let set_drain t level =
  write_drain (live t) level;
  t.released <- level

let write t level = if t.mode == Open_drain then set_drain t level else write_pin (live t) level
let toggle t = if t.mode == Open_drain then set_drain t (not t.released) else toggle_pin (live t)

(* Edges *)

let unwatch t =
  match t.watch with
  | None -> ()
  | Some watch ->
    t.watch <- None;
    disarm t.id;
    Loop.cancel watch.listener;
    Task.unschedule watch.bouncing;
    List.iter (fun w -> if is_active w then (deactivate w; w.on_close ())) watch.watchers

(* A bouncing pin stays armed without watchers, so that a loop around [wait] does not
   take a bounce for the next edge. *)
let unwatch_if_idle t =
  match t.watch with
  | Some { watchers; bouncing; _ } ->
    if not (List.exists is_active watchers || Task.is_scheduled bouncing) then unwatch t
  | None -> ()

let report watch level =
  watch.reported <- level;
  let edge = if level then rising else falling in
  List.iter (fun w -> if w.edges land edge <> 0 then w.notify level) watch.watchers

let debounce t watch level =
  let quiet = not (Task.is_scheduled watch.bouncing) in
  let changed = quiet && level <> watch.reported in
  if changed || not quiet then Task.schedule watch.bouncing ~due:(Task.now () + t.debounce_ms);
  if changed then report watch level

let start_watching t =
  let bouncing = Task.make ignore and listener = { Loop.stop = ignore } in
  let watch = { armed = 0; watchers = []; listener; reported = read t; latest_us = 0; bouncing } in
  bouncing.run <- (fun _ -> Loop.call (debounce t watch) (read t); unwatch_if_idle t);
  watch.listener <-
    Loop.listen ~source:t.id (fun value ->
        let level = value land 1 = 1 in
        watch.latest_us <- value lsr 1;
        if t.debounce_ms > 0 then debounce t watch level else report watch level);
  t.watch <- Some watch;
  t.unwatch <- (fun () -> unwatch t);
  watch

let add_watcher t edge ~on_close notify =
  let id = live t in
  let edges = match edge with `Rising -> rising | `Falling -> falling | `Both -> both in
  let watcher = { edges; notify; on_close } in
  let others = match t.watch with Some watch -> List.filter is_active watch.watchers | None -> [] in
  let watchers = others @ [ watcher ] in
  Reserve.check ();
  let watch = match t.watch with Some watch -> watch | None -> start_watching t in
  let needed = if t.debounce_ms > 0 then both else watch.armed lor edges in
  if needed <> watch.armed then begin
    let status = arm id t.mode needed in
    if status == Handle.Opened then watch.armed <- needed else unwatch_if_idle t;
    Handle.check status ~missing:no_such_pin ~taken:"Gpio: no interrupt line is free for the pin"
      ~unsupported:"Gpio: the pin cannot interrupt"
  end;
  watch.watchers <- watchers;
  { Loop.stop = (fun () -> deactivate watcher; unwatch_if_idle t) }

let on_edge t edge f = add_watcher t edge ~on_close:ignore f

let on_timed_edge t edge f =
  on_edge t edge (fun level ->
      let now = Riot_timer.now_us () in
      let age = match t.watch with Some watch -> Int64.to_int now - watch.latest_us | None -> 0 in
      f level ~us:(Int64.sub now (Int64.of_int (age land 0x3fff_ffff))))

let wait ?timeout_ms t edge =
  let seen = ref None and signal = Riot_signal.make () in
  let wake () =
    let reserve = Reserve.release () in
    Riot_signal.wake_all signal;
    Reserve.restore reserve
  in
  (* It allocates nothing, since an exception here would end the program. *)
  let notify level =
    if !seen == None then seen := if level then Some true else Some false;
    wake ()
  in
  let ready () = ignore (live t); !seen != None in
  let await _ = ignore (Loop.await ?timeout_ms ~wait:(Riot_signal.wait signal) ready) in
  Handle.protect ~finally:Loop.cancel (add_watcher t edge ~on_close:wake notify) await;
  match !seen with Some level -> Ok level | None -> Error `Timeout

let pin_of_handle t = live t
