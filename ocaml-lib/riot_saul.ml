(* A device is its position in the registry, which only grows. *)
type t = int

(* Both types are in RIOT's order, which lets the VM answer with a constructor. *)
type kind =
  | Any_sensor | Button | Temperature | Humidity | Light | Acceleration | Magnetic_field
  | Gyroscope | Color | Pressure | Analog | Ultraviolet | Object_temperature | Count | Distance
  | Co2 | Tvoc | Gas | Occupancy | Proximity | Rssi | Charge | Current | Particulate_matter
  | Capacitance | Voltage | Ph | Power | Size
  | Any_actuator | Rgb_led | Servo | Motor | Switch | Dimmer | Voltage_source | Current_source
  | Unknown

type unit_ =
  | Undefined | No_unit | Celsius | Fahrenheit | Kelvin | Lux | Metre | Square_metre
  | Cubic_metre | G_force | Degrees_per_second | Gram | Ampere | Volt | Watt | Gauss | Tesla
  | Dbm | Coulomb | Farad | Ohm | Acidity | Bar | Pascal | Candela | Boolean | Counts | Percent
  | Permille | Ppm | Ppb | Time | Date | Grams_per_cubic_metre | Counts_per_cubic_metre

type reading = { values : float array; unit : unit_ }
type error = [ `Unsupported | `Failed ]

external count : unit -> int = "riot_saul_count"
external name : t -> string = "riot_saul_name"
external kind : t -> kind = "riot_saul_kind"

(* These exchange three int16 values, the unit and the power of ten in eight bytes. They
   answer how many values were used, -1 if unsupported, or -2 on failure. *)
external read_raw : t -> bytes -> int = "riot_saul_read"
external write_raw : t -> bytes -> int = "riot_saul_write"
external unit_of_code : int -> unit_ = "%identity"
external code_of_unit : unit_ -> int = "%identity"

let all () = List.init (count ()) (fun device -> device)
let find_name wanted = List.find_opt (fun t -> String.equal (name t) wanted) (all ())
let find_kind wanted = List.find_opt (fun t -> kind t == wanted) (all ())
let error code = if code = -1 then Error `Unsupported else Error `Failed
let rec power_of_ten n = if n = 0 then 1. else 10. *. power_of_ten (n - 1)

(* Dividing keeps 2150e-2 exactly 21.5, as multiplying by 0.01 need not. *)
let shift x scale = if scale < 0 then x /. power_of_ten (-scale) else x *. power_of_ten scale

let read t =
  let raw = Bytes.create 8 in
  let count = read_raw t raw in
  if count < 0 then error count
  else
    let values = Array.create_float count and code = Bytes.get_uint8 raw 6 in
    for i = 0 to count - 1 do
      values.(i) <- shift (float (Bytes.get_int16_le raw (2 * i))) (Bytes.get_int8 raw 7)
    done;
    let known = code <= code_of_unit Counts_per_cubic_metre in
    Ok { values; unit = (if known then unit_of_code code else Undefined) }

let rec shift_int x scale =
  if scale = 0 || x = 0 then x
  else if scale < 0 then shift_int (x / 10) (scale + 1)
  else if abs x > max_int / 10 then if x < 0 then min_int else max_int
  else shift_int (x * 10) (scale - 1)

let read_int t ~decimals =
  let raw = Bytes.create 8 in
  let count = read_raw t raw in
  if count < 0 then error count else Ok (shift_int (Bytes.get_int16_le raw 0) (Bytes.get_int8 raw 7 + decimals))

(* Many actuators ignore the scale, so it stays 0 unless the values need another. *)
let choose_scale values =
  let all scale test = Array.for_all (fun x -> test (shift x (-scale))) values in
  let fits scale = all scale (fun x -> x > -32768.5 && x < 32767.5) in
  let rec coarser scale = if scale = 127 || fits scale then scale else coarser (scale + 1) in
  let rec finer scale =
    if scale = -128 || all scale Float.is_integer || not (fits (scale - 1)) then scale
    else finer (scale - 1)
  in
  let scale = if fits 0 then finer 0 else coarser 1 in
  if not (fits scale) then invalid_arg "Saul.write: a value is out of range";
  scale

let write t ?(unit = Undefined) values =
  if Array.length values < 1 || Array.length values > 3 then
    invalid_arg "Saul.write: a device takes one to three values";
  let raw = Bytes.make 8 '\000' and scale = choose_scale values in
  let store i x = Bytes.set_int16_le raw (2 * i) (int_of_float (Float.round (shift x (-scale)))) in
  Array.iteri store values;
  Bytes.set_uint8 raw 6 (code_of_unit unit);
  Bytes.set_int8 raw 7 scale;
  let count = write_raw t raw in
  if count < 0 then error count else Ok ()

let string_of_unit = function
  | Undefined -> "" | No_unit -> "" | Celsius -> "°C" | Fahrenheit -> "°F" | Kelvin -> "K"
  | Lux -> "lx" | Metre -> "m" | Square_metre -> "m^2" | Cubic_metre -> "m^3" | G_force -> "g"
  | Degrees_per_second -> "°/s" | Gram -> "g" | Ampere -> "A" | Volt -> "V" | Watt -> "W"
  | Gauss -> "Gs" | Tesla -> "T" | Dbm -> "dBm" | Coulomb -> "C" | Farad -> "F" | Ohm -> "ohm"
  | Acidity -> "pH" | Bar -> "bar" | Pascal -> "Pa" | Candela -> "cd" | Boolean -> ""
  | Counts -> "cts" | Percent -> "%" | Permille -> "permille" | Ppm -> "ppm" | Ppb -> "ppb"
  | Time -> "time" | Date -> "date" | Grams_per_cubic_metre -> "g/m^3"
  | Counts_per_cubic_metre -> "1/m^3"
