(** The board's sensors and actuators, through RIOT's SAUL registry. Using this module
    selects the drivers for those on the board; add others with [USEMODULE]. *)

type t

(** What a device senses or, from [Any_actuator] on, drives. *)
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

type reading = { values : float array;  (** One to three, scaled to the unit. *) unit : unit_ }

type error =
  [ `Unsupported  (** The device cannot be read, or cannot be written. *)
  | `Failed  (** Its driver reported an error. *) ]

(** {1 Finding devices} *)

val all : unit -> t list
val find_name : string -> t option

val find_kind : kind -> t option
(** The first device of this kind. *)

val name : t -> string
val kind : t -> kind

(** {1 Using them} *)

val read : t -> (reading, [> error ]) result

val read_int : t -> decimals:int -> (int, [> error ]) result
(** The first value of a reading times 10{^ decimals}, so 21.5 °C with 3 decimals is 21500. It is
    cut towards 0, and stops at the ends of [int]. It leaves floats out of the firmware. *)

val write : t -> ?unit:unit_ -> float array -> (unit, [> error ]) result
(** Writes one to three values, to the four or five digits that SAUL carries. RIOT's lights,
    switches, dimmers and servos know only whole numbers, so they get the nearest. A servo's range
    is 0 to 255, or a share in [Percent] or [Permille].

    @raise Invalid_argument for any other number of values, or one that is not finite or too large. *)

val string_of_unit : unit_ -> string
(** The unit's symbol in UTF-8, such as ["°C"]. It is empty for plain numbers. *)
