module Handle = Riot_handle
module Loop = Riot_loop

type outcome = Sent | Too_large | Unreachable | Congested [@@warning "-unused-constructor"]
type error = [ `Too_large | `Unreachable | `Congested ]
type t = { mutable socket : int; handlers : Loop.handler list ref }

external bind_socket : int -> int = "riot_udp_bind"
external close_socket : int -> unit = "riot_udp_close"
external port_of : int -> int = "riot_udp_port"
external dropped_by : int -> int = "riot_udp_dropped"
external send_to : int -> Riot_ipv6.endpoint -> string -> outcome = "riot_udp_send"
external pending : int -> bool = "riot_udp_pending"
external take : int -> Riot_ipv6.endpoint * string = "riot_udp_take"

let live t = if t.socket < 0 then raise (Handle.Closed "Udp") else t.socket

let bind ?(port = 0) () =
  match bind_socket port with
  | -1 -> raise (Handle.Busy "Udp.bind: no socket is left")
  | -2 -> raise (Handle.Busy "Udp.bind: the port is taken")
  | socket -> { socket; handlers = ref [] }

let close t =
  List.iter Loop.cancel !(t.handlers);
  close_socket t.socket;
  t.socket <- Handle.closed

let with_ ?port f = Handle.protect ~finally:close (bind ?port ()) f
let port t = port_of (live t)
let dropped t = dropped_by (live t)

let send t destination datagram =
  match send_to (live t) destination datagram with
  | Sent -> Ok ()
  | Too_large -> Error `Too_large
  | Unreachable -> Error `Unreachable
  | Congested -> Error `Congested

let receive ?timeout_ms t =
  let ready () = t.socket < 0 || pending t.socket in
  if Loop.await ?timeout_ms ~wait:(Loop.park_until ready) ready then Ok (take (live t))
  else Error `Timeout

let on_receive t f =
  let socket = live t in
  let deliver () =
    let sender, datagram = take socket in
    f sender datagram
  in
  Loop.poll_among t.handlers (fun () -> pending socket && (deliver (); true))
