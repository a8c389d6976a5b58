module Handle = Riot_handle
module Input = Riot_input

external open_port : int -> int -> Handle.status = "riot_uart_open"
external close_port : int -> unit = "riot_uart_close"
external write_port : int -> bytes -> int -> int -> unit = "riot_uart_write"
external take : int -> int = "riot_uart_take"

type t = { port : Handle.t; input : Input.t }

let live port = Handle.live "Uart" port

let open_ ~baud number =
  Riot_reserve.check ();
  Handle.check (open_port number baud) ~missing:"Uart: the board has no such port"
    ~taken:"Uart: the port is taken" ~unsupported:"Uart: the port has no such baud rate";
  let port = { Handle.number } in
  { port; input = Input.make (fun () -> take (live port)) }

let close t = Handle.close (fun port -> Input.close t.input; close_port port) t.port
let with_ ~baud number f = Handle.protect ~finally:close (open_ ~baud number) f
let write_from t buffer ~pos ~len = write_port (live t.port) buffer pos len
let write t data = write_from t (Bytes.unsafe_of_string data) ~pos:0 ~len:(String.length data)
let input t = ignore (live t.port); t.input
let read ?timeout_ms t buffer ~pos ~len = Input.read ?timeout_ms (input t) buffer ~pos ~len
let read_line ?timeout_ms t = Input.read_line ?timeout_ms (input t)
let on_input t f = Input.on_input (input t) f
let on_line t f = Input.on_line (input t) f
