module Handle = Riot_handle
module Loop = Riot_loop

type outcome = Sent | Too_large | Unreachable | Congested [@@warning "-unused-constructor"]
type error = [ `Too_large | `Unreachable | `Congested ]
type t = { socket : Handle.t; handlers : Loop.handler list ref }

external bind_socket : int -> int = "riot_udp_bind"
external close_socket : int -> unit = "riot_udp_close"
external port_of : int -> int = "riot_udp_port"
external dropped_by : int -> int = "riot_udp_dropped"
external send_to : int -> Riot_ipv6.endpoint -> string -> outcome = "riot_udp_send"
external pending : int -> bool = "riot_udp_pending"
external first : int -> Riot_ipv6.endpoint * string = "riot_udp_first"
external finish : int -> dropped:bool -> unit = "riot_udp_finish"

let live t = Handle.live "Udp" t.socket

let bind ?(port = 0) () =
  Riot_reserve.check ();
  match bind_socket port with
  | -1 -> raise (Handle.Busy "Udp.bind: no socket is left")
  | -2 -> raise (Handle.Busy "Udp.bind: the port is taken")
  | number -> { socket = { number }; handlers = ref [] }

let close t =
  let reserve = Riot_reserve.release () in
  List.iter Loop.cancel !(t.handlers);
  Handle.close close_socket t.socket;
  Riot_reserve.restore reserve

let with_ ?port f = Handle.protect ~finally:close (bind ?port ()) f
let port t = port_of (live t)
let dropped t = dropped_by (live t)

let send t destination datagram =
  match send_to (live t) destination datagram with
  | Sent -> Ok ()
  | Too_large -> Error `Too_large
  | Unreachable -> Error `Unreachable
  | Congested -> Error `Congested

let is_readable t = t.socket.number < 0 || pending t.socket.number

(* A datagram leaves its socket only once all that holds it has been allocated. *)
let receive ?timeout_ms t =
  let ready () = is_readable t in
  if Loop.await ?timeout_ms ~wait:(Loop.park_until ready) ready then begin
    let socket = live t in
    let received = Ok (first socket) in
    finish socket ~dropped:false;
    received
  end
  else Error `Timeout

let on_receive t f =
  let socket = live t in
  let deliver () =
    match first socket with
    | sender, datagram ->
      finish socket ~dropped:false;
      f sender datagram
    | exception (Out_of_memory | Stack_overflow) -> finish socket ~dropped:true
  in
  Loop.poll_among t.handlers ~ready:(fun () -> pending socket) (fun () -> deliver (); true)
