module Handle = Riot_handle

(* A device is its chip select pin (9 bits), mode (2), speed (3) and bus, from bit 0 up. *)
external open_device : int -> Handle.status = "riot_spi_open"
external close_device : int -> unit = "riot_spi_close"
external send : int -> bytes -> int -> int -> Handle.status = "riot_spi_write"
external exchange : int -> string -> bytes -> int -> int -> Handle.status = "riot_spi_transfer"
external select : int -> Handle.status = "riot_spi_select"
external deselect : int -> unit = "riot_spi_deselect"

type t = Handle.t
type speed = [ `Khz_100 | `Khz_125 | `Khz_400 | `Mhz_1 | `Mhz_5 | `Mhz_10 ]

let open_ ?(mode = 0) ?(speed = `Mhz_1) ~cs bus =
  let missing = "Spi: the board has no such bus or pin" in
  if mode < 0 || mode > 3 then invalid_arg "Spi: modes are 0 to 3";
  if bus < 0 || bus > 255 then invalid_arg missing;
  let speed =
    match speed with
    | `Khz_100 -> 0 | `Khz_400 -> 1 | `Mhz_1 -> 2 | `Mhz_5 -> 3 | `Mhz_10 -> 4 | `Khz_125 -> 5
  in
  let device = Riot_gpio.id_of_pin cs lor (mode lsl 9) lor (speed lsl 11) lor (bus lsl 14) in
  Riot_reserve.check ();
  Handle.check (open_device device) ~missing ~taken:"Spi: the chip select pin is taken"
    ~unsupported:"Spi: the bus cannot run so slowly";
  { Handle.number = device }

let close t = Handle.close close_device t
let with_ ?mode ?speed ~cs bus f = Handle.protect ~finally:close (open_ ?mode ?speed ~cs bus) f
let live t = Handle.live "Spi" t

(* Opening has ruled out every other refusal. *)
let got_bus status =
  if status != Handle.Opened then raise (Handle.Busy "Spi: a transaction holds the bus")

let transaction t f =
  let device = live t and run _ = f () and finally device = deselect device in
  Riot_reserve.check ();
  got_bus (select device);
  Handle.protect ~finally device run

let write_from t buffer ~pos ~len = got_bus (send (live t) buffer pos len)

let transfer_in_place t ~prefix buffer ~pos ~len =
  got_bus (exchange (live t) prefix buffer pos len)

let write t data = write_from t (Bytes.unsafe_of_string data) ~pos:0 ~len:(String.length data)

let answer t ~prefix buffer =
  transfer_in_place t ~prefix buffer ~pos:0 ~len:(Bytes.length buffer);
  Bytes.unsafe_to_string buffer

let transfer t data = answer t ~prefix:"" (Bytes.of_string data)
let read t ?(prefix = "") len = answer t ~prefix (Bytes.make len '\000')
