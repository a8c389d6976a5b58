module Handle = Riot_handle

(* The VM's [Outcome] has the same order. *)
type outcome = Done | Nack | Arbitration_lost | Timeout | Bus_error | Too_long | Taken
[@@warning "-37"]

external open_bus : int -> Handle.status = "riot_i2c_open"
external close_bus : int -> unit = "riot_i2c_close"
external send : int -> bytes -> int -> int -> outcome = "riot_i2c_write"
external receive : int -> string -> bytes -> int -> int -> outcome = "riot_i2c_read"
external call : int -> outcome = "riot_i2c_probe"

type t = Handle.t
type error = [ `Nack | `Arbitration_lost | `Timeout | `Bus_error ]

let open_ bus =
  let missing = "I2c: the board has no such bus" in
  Riot_reserve.check ();
  Handle.check (open_bus bus) ~missing ~taken:"I2c: the bus is taken" ~unsupported:missing;
  { Handle.number = bus }

let close t = Handle.close close_bus t
let with_ bus f = Handle.protect ~finally:close (open_ bus) f

let device t ~addr =
  let bus = Handle.live "I2c" t in
  if addr < 0 || addr > 127 then invalid_arg "I2c: an address has 7 bits";
  (bus lsl 7) lor addr

let result = function
  | Done -> Ok ()
  | Nack -> Error `Nack
  | Arbitration_lost -> Error `Arbitration_lost
  | Timeout -> Error `Timeout
  | Bus_error -> Error `Bus_error
  | Too_long -> invalid_arg "I2c: the chip cannot make so long a transfer"
  | Taken -> raise (Handle.Busy "I2c: an SPI transaction holds the bus's hardware")

let write_from t ~addr buffer ~pos ~len = result (send (device t ~addr) buffer pos len)

let read_into t ~addr ~prefix buffer ~pos ~len =
  result (receive (device t ~addr) prefix buffer pos len)

let write t ~addr data =
  write_from t ~addr (Bytes.unsafe_of_string data) ~pos:0 ~len:(String.length data)

let read t ~addr ?(prefix = "") len =
  (* A bad length is for [read_into] to refuse, with its own message. *)
  let buffer = Bytes.create (if len < 0 || len > 65535 then 0 else len) in
  match read_into t ~addr ~prefix buffer ~pos:0 ~len with
  | Ok () -> Ok (Bytes.unsafe_to_string buffer)
  | Error e -> Error e

let probe t ~addr =
  match call (device t ~addr) with
  | Nack -> Ok false
  | outcome -> Result.map (fun () -> true) (result outcome)

let scan t =
  let rec from addr found =
    if addr > 0x77 then Ok (List.rev found)
    else
      match probe t ~addr with
      | Ok answers -> from (addr + 1) (if answers then addr :: found else found)
      | Error e -> Error e
  in
  from 0x08 []

let string_of_error = function
  | `Nack -> "no acknowledge"
  | `Arbitration_lost -> "arbitration lost"
  | `Timeout -> "time-out"
  | `Bus_error -> "bus error"
