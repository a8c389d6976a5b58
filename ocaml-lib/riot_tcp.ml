module Errand = Riot_errand
module Handle = Riot_handle
module Lookup = Riot_dns_lookup
module Loop = Riot_loop
module Reserve = Riot_reserve

type condition = Connecting | Open | Refused | Unreachable | Reset | Timeout | Congested | Offline
[@@warning "-unused-constructor"]

type error =
  [ `Timeout | `Refused | `Unreachable | `Reset | `Congested | `Unknown_host | `No_name_server ]

(* A string on its way to the network stack. *)
type parcel = { text : string; mutable sent : int }

type t = {
  connection : Handle.t;
  handlers : Loop.handler list ref;
  mutable started : parcel option;  (* It must be finished before any other begins. *)
}

type listener = { socket : Handle.t; acceptors : Loop.handler list ref }

external start : Riot_ip.endpoint -> int = "riot_tcp_connect"
external condition : int -> condition = "riot_tcp_condition"
external readable : int -> bool = "riot_tcp_readable"
external writable : int -> bool = "riot_tcp_writable"
external receive : int -> bytes -> int -> int -> int = "riot_tcp_receive"
external transmit : int -> string -> int -> int -> int = "riot_tcp_transmit"
external peer_of : int -> Riot_ip.endpoint = "riot_tcp_peer"
external reset : int -> unit = "riot_tcp_reset"
external close_connection : int -> unit = "riot_tcp_close"
external is_delivering : unit -> bool = "riot_tcp_delivering"
external open_listener : int -> int = "riot_tcp_listen"
external port_of : int -> int = "riot_tcp_port"
external has_client : int -> bool = "riot_tcp_has_client"
external take_client : int -> int = "riot_tcp_accept"
external close_listener : int -> unit = "riot_tcp_stop"

let string_of_error = function
  | `Timeout -> "timed out"
  | `Refused -> "connection refused"
  | `Unreachable -> "unreachable"
  | `Reset -> "connection reset"
  | `Congested -> "no room in the network stack"
  | `Unknown_host -> "unknown host"
  | `No_name_server -> "no name server"

let failure = function
  | Connecting | Open | Timeout -> Error `Timeout
  | Refused -> Error `Refused
  | Unreachable | Offline -> Error `Unreachable
  | Reset -> Error `Reset
  | Congested -> Error `Congested

let await ?timeout_ms ready = Loop.await ?timeout_ms ~wait:(Loop.park_until ready) ready
let live t = Handle.live "Tcp" t.connection
let peer t = peer_of (live t)

let unopened () =
  Riot_delivery.watch is_delivering;
  { connection = { number = Handle.closed }; handlers = ref []; started = None }

let shut close_device handle handlers =
  let reserve = Reserve.release () in
  List.iter Loop.cancel !handlers;
  Handle.close close_device handle;
  Reserve.restore reserve

let close t = shut close_connection t.connection t.handlers

(* Connecting *)

let default_timeout_ms = 20_000
let offline_pause_ms = 100

let is_open t = t.connection.number >= 0 && condition t.connection.number == Open

(* Leaves [t] open, or else closed. *)
let rec dial t endpoint ~due =
  let settle () =
    match condition t.connection.number with
    | Open -> Errand.Done (Ok t)
    | Offline when Errand.left due > offline_pause_ms ->
      close t;
      Errand.pause ~ms:offline_pause_ms (fun () -> dial t endpoint ~due)
    | failed ->
      close t;
      Done (failure failed)
  in
  match start endpoint with
  | -1 -> Errand.Done (Error `Congested)
  | -2 -> Done (Error `Unreachable)
  | number ->
    t.connection.number <- number;
    Wait { until = due; ready = (fun () -> condition number != Connecting); next = settle }

(* Each address gets an equal share of the time that is left. Any failure says more than
   that an address is unreachable, as all of one version of IP may be. *)
let rec dial_each t addresses ~port ~due =
  match addresses with
  | [] -> Errand.Done (Error `Unknown_host)
  | address :: others ->
    let share = Errand.due_in (Errand.left due / List.length addresses) in
    Errand.bind (dial t { address; port } ~due:share) (function
      | Error _ as first when others != [] ->
        Errand.bind (dial_each t others ~port ~due) (function
          | Error `Unreachable -> Done first
          | result -> Done result)
      | result -> Done result)

(* Runs an errand that opens a connection, and closes that unless the errand comes to its end. *)
let opening run ?(timeout_ms = default_timeout_ms) ~finally errand =
  let t = unopened () and due = Errand.due_in timeout_ms and is_done = ref false in
  let finish result =
    let result = Errand.Done result in
    Reserve.check ();
    is_done := true;
    result
  in
  run
    ~finally:(fun () -> finally (); if not !is_done then close t)
    (fun () -> Errand.bind (errand t ~due) finish)

let connect_to ?timeout_ms endpoint =
  opening Errand.await ?timeout_ms ~finally:ignore (fun t ~due -> dial t endpoint ~due)

let connect_with run ?timeout_ms host ~port =
  if port < 0 || port > 0xffff then invalid_arg "Riot: ports are 0 to 65535";
  let lookup = Lookup.make () in
  opening run ?timeout_ms ~finally:(fun () -> Lookup.release lookup) @@ fun t ~due ->
  Errand.bind (Lookup.addresses lookup host ~due) @@ fun found ->
  Lookup.release lookup;
  match found with
  | Ok addresses -> dial_each t addresses ~port ~due
  | Error (#Lookup.error as error) -> Done (Error error)

let connect ?timeout_ms host ~port = connect_with Errand.await ?timeout_ms host ~port
let connect_then ?timeout_ms host ~port f = connect_with Errand.in_background ?timeout_ms host ~port f

(* Output *)

let is_sent parcel = parcel.sent = String.length parcel.text

(* Hands over as much as the stack takes, and tells whether that was all. *)
let push number parcel =
  let taken = ref 1 in
  while !taken > 0 && not (is_sent parcel) do
    taken := transmit number parcel.text parcel.sent (String.length parcel.text - parcel.sent);
    parcel.sent <- parcel.sent + !taken
  done;
  is_sent parcel

(* A writer finishes another's parcel itself, since a handler cannot wait for the top level. *)
let push_started t =
  match t.started with Some other -> push t.connection.number other | None -> true

let write ?timeout_ms t text =
  let number = live t and parcel = { text; sent = 0 } in
  let own = Some parcel in
  let ready () =
    is_sent parcel
    || (is_open t && push_started t && (t.started <- own; push number parcel))
    || not (is_open t)
  in
  let withdraw () =
    if t.started == own then t.started <- None;
    if t.connection.number >= 0 && parcel.sent > 0 && not (is_sent parcel) then reset number
  in
  let in_time = Handle.protect ~finally:withdraw () (fun () -> await ?timeout_ms ready) in
  if is_sent parcel then Ok ()
  else if in_time then failure (condition (live t))
  else Error `Timeout

let is_writable t = (not (is_open t)) || writable t.connection.number

let write_some t text ~pos ~len =
  Handle.check_slice "Tcp.write_some: the slice is out of bounds" (Bytes.unsafe_of_string text) ~pos ~len;
  let number = live t in
  Reserve.check ();
  if not (is_open t) then failure (condition number)
  else Ok (if push_started t then transmit number text pos len else 0)

(* Input *)

let is_readable t = (not (is_open t)) || readable t.connection.number

let read ?timeout_ms t buffer ~pos ~len =
  Handle.check_slice "Tcp.read: the slice is out of bounds" buffer ~pos ~len;
  let number = live t in
  if len = 0 then Ok 0
  else if not (await ?timeout_ms (fun () -> is_readable t)) then Error `Timeout
  else begin
    (* No bytes are taken unless there is room for the result. *)
    Reserve.check ();
    let result =
      if readable (live t) then Ok (receive number buffer pos len) else failure (condition number)
    in
    (match result with Ok 0 | Error _ -> List.iter Loop.cancel !(t.handlers) | Ok _ -> ());
    result
  end

let on_readable t f =
  ignore (live t);
  Loop.poll_among t.handlers ~ready:(fun () -> is_readable t) (fun () -> f (); true)

(* Servers *)

let listen ?(port = 0) () =
  Reserve.check ();
  match open_listener port with
  | -1 -> raise (Handle.Busy "Tcp.listen: no listener is left")
  | -2 -> raise (Handle.Busy "Tcp.listen: the port is taken")
  | number -> { socket = { number }; acceptors = ref [] }

let listening listener = Handle.live "Tcp" listener.socket
let port listener = port_of (listening listener)
let stop listener = shut close_listener listener.socket listener.acceptors

(* A client that was waiting may have gone again, which leaves [t] closed. *)
let admit listener t =
  Reserve.check ();
  t.connection.number <- take_client (listening listener);
  t.connection.number >= 0

let accept ?timeout_ms listener =
  let t = unopened () in
  let accepted = Ok t in
  let ready () = listener.socket.number < 0 || has_client listener.socket.number in
  if Loop.await ?timeout_ms ~wait:(Loop.park_until ready) (fun () -> admit listener t) then accepted
  else Error `Timeout

let on_accept listener f =
  let number = listening listener in
  let serve () =
    let t = unopened () in
    if admit listener t then f t;
    true
  in
  Loop.poll_among listener.acceptors ~ready:(fun () -> has_client number) serve
