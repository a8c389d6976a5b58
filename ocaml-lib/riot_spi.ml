module Handle = Riot_handle
module Loop = Riot_loop
module Task = Riot_task

(* A device is its chip select pin (9 bits), mode (2), speed (3) and bus, from bit 0 up. *)
external open_device : int -> Handle.status = "riot_spi_open"
external close_device : int -> unit = "riot_spi_close"
external send : int -> bytes -> int -> int -> Handle.status = "riot_spi_write"
external exchange : int -> string -> bytes -> int -> int -> Handle.status = "riot_spi_transfer"
external select : int -> Handle.status = "riot_spi_select"
external deselect : int -> unit = "riot_spi_deselect"

type t = {
  handle : Handle.t;
  mutable tasks : Task.t list;  (** Those that take part in its transaction, while it has one. *)
}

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
  { handle = { number = device }; tasks = [] }

let close t = Handle.close close_device t.handle
let with_ ?mode ?speed ~cs bus f = Handle.protect ~finally:close (open_ ?mode ?speed ~cs bus) f
let busy () = raise (Handle.Busy "Spi: a transaction holds the bus")

(* A variable, so that a program without transactions links no tasks. *)
let is_outsider = ref (fun (_ : t) -> false)

let live t =
  let device = Handle.live "Spi" t.handle in
  if !is_outsider t then busy () else device

let got_bus : Handle.status -> unit = function
  | Opened -> ()
  | Taken -> busy ()
  | Missing | Unsupported -> raise (Handle.Busy "Spi: a C driver took the bus from the transaction")

(* The devices that are in a transaction, and some that were. *)
let transacting = ref []
let takes_part t = List.memq !Loop.current t.tasks

let admit task =
  let runs (other : Task.t) = other.status != Finished in
  List.iter (fun t -> if takes_part t then t.tasks <- task :: List.filter runs t.tasks) !transacting

let transaction t f =
  let device = live t and tasks = [ !Loop.current ] in
  transacting := t :: List.filter (fun other -> other != t && other.tasks != []) !transacting;
  is_outsider := (fun t -> t.tasks != [] && not (takes_part t));
  Loop.on_spawn := admit;
  (* Once [t] is closed, its number can be that of another device. *)
  let is_open () = t.handle.number = device in
  let run () =
    let result = f () in
    (* An empty transfer tells whether the bus was kept to the end. *)
    if is_open () then got_bus (send device Bytes.empty 0 0);
    result
  and finally () =
    t.tasks <- [];
    if is_open () then deselect device
  in
  Riot_reserve.check ();
  got_bus (select device);
  t.tasks <- tasks;
  Handle.protect ~finally () run

let write_from t buffer ~pos ~len = got_bus (send (live t) buffer pos len)

let transfer_in_place t ~prefix buffer ~pos ~len =
  got_bus (exchange (live t) prefix buffer pos len)

let write t data = write_from t (Bytes.unsafe_of_string data) ~pos:0 ~len:(String.length data)

let answer t ~prefix buffer =
  transfer_in_place t ~prefix buffer ~pos:0 ~len:(Bytes.length buffer);
  Bytes.unsafe_to_string buffer

let transfer t data = answer t ~prefix:"" (Bytes.of_string data)
let read t ?(prefix = "") len = answer t ~prefix (Bytes.make len '\000')
