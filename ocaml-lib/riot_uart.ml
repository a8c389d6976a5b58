module Handle = Riot_handle
module Input = Riot_input

(* The VM's [Parity] has the same order. *)
type parity_bit = No_parity | Even | Odd

external open_port : int -> int -> Handle.status = "riot_uart_open"
external set_frame : int -> parity_bit -> int -> bool = "riot_uart_set_frame"
external set_buffer : int -> int -> bool = "riot_uart_set_buffer"
external close_port : int -> unit = "riot_uart_close"
external write_port : int -> bytes -> int -> int -> unit = "riot_uart_write"
external take : int -> int = "riot_uart_take"

type t = { port : Handle.t; input : Input.t }
type parity = [ `None | `Even | `Odd ]

let live port = Handle.live "Uart" port

let open_ ?(parity = `None) ?(stop_bits = 1) ?buffer ~baud number =
  let parity = match parity with `None -> No_parity | `Even -> Even | `Odd -> Odd in
  Riot_reserve.check ();
  Handle.check (open_port number baud) ~missing:"Uart: the board has no such port"
    ~taken:"Uart: the port is taken" ~unsupported:"Uart: the port has no such baud rate";
  if (parity != No_parity || stop_bits <> 1) && not (set_frame number parity stop_bits) then begin
    close_port number;
    invalid_arg "Uart: the port has no such parity or stop bits"
  end;
  (match buffer with
   | Some bytes when not (set_buffer number bytes) ->
     close_port number;
     invalid_arg "Uart: the board cannot give a buffer of this size"
   | _ -> ());
  let port = { Handle.number } in
  { port; input = Input.make (fun () -> take (live port)) }

let close t = Handle.close (fun port -> Input.close t.input; close_port port) t.port

let with_ ?parity ?stop_bits ?buffer ~baud number f =
  Handle.protect ~finally:close (open_ ?parity ?stop_bits ?buffer ~baud number) f

let write_from t buffer ~pos ~len = write_port (live t.port) buffer pos len
let write t data = write_from t (Bytes.unsafe_of_string data) ~pos:0 ~len:(String.length data)
let input t = ignore (live t.port); t.input
let read ?timeout_ms t buffer ~pos ~len = Input.read ?timeout_ms (input t) buffer ~pos ~len
let read_line ?timeout_ms t = Input.read_line ?timeout_ms (input t)
let on_input t f = Input.on_input (input t) f
let on_line t f = Input.on_line (input t) f
