(* Written by ocaml-riot bind from sht3x.h. Bind it again when that changes. *)

(** What sht3x.h declares.

    An argument that its C type cannot hold raises [Invalid_argument], and a result that
    OCaml's cannot [Failure]. Pointers are those of [Riot.Ffi]. *)

type ro = Riot.Ffi.ro
type rw = Riot.Ffi.rw
type 'access memory = 'access Riot.Ffi.memory
type 'access sht3x_dev_t = ([ `sht3x_dev_t ], 'access) Riot.Ffi.pointer
type 'access sht3x_params_t = ([ `sht3x_params_t ], 'access) Riot.Ffi.pointer

(** {1 Constants} *)

val sht3x_ok : int
(** [SHT3X_OK] is 0. *)

val sht3x_error_i2c : int
(** [SHT3X_ERROR_I2C] is 1. *)

val sht3x_error_crc : int
(** [SHT3X_ERROR_CRC] is 2. *)

val sht3x_error_status : int
(** [SHT3X_ERROR_STATUS] is 3. *)

val sht3x_error_measure_cmd_inv : int
(** [SHT3X_ERROR_MEASURE_CMD_INV] is 4. *)

val sht3x_single_shot : int
(** [SHT3X_SINGLE_SHOT] is 0. *)

val sht3x_periodic_0_5_mps : int
(** [SHT3X_PERIODIC_0_5_MPS] is 1. *)

val sht3x_periodic_1_mps : int
(** [SHT3X_PERIODIC_1_MPS] is 2. *)

val sht3x_periodic_2_mps : int
(** [SHT3X_PERIODIC_2_MPS] is 3. *)

val sht3x_periodic_4_mps : int
(** [SHT3X_PERIODIC_4_MPS] is 4. *)

val sht3x_periodic_10_mps : int
(** [SHT3X_PERIODIC_10_MPS] is 5. *)

val sht3x_high : int
(** [SHT3X_HIGH] is 0. *)

val sht3x_medium : int
(** [SHT3X_MEDIUM] is 1. *)

val sht3x_low : int
(** [SHT3X_LOW] is 2. *)

val sht3x_i2c_addr_1 : int
(** [SHT3X_I2C_ADDR_1] is 68. *)

val sht3x_i2c_addr_2 : int
(** [SHT3X_I2C_ADDR_2] is 69. *)

(** {1 Structs} *)

(** [sht3x_dev_t] *)
module Sht3x_dev_t : sig
  val create : unit -> rw sht3x_dev_t
  (** All zeros, in C's heap, where it stays. *)

  val create_array : int -> rw sht3x_dev_t array
  (** That many, one after the other. *)

  val i2c_dev : _ sht3x_dev_t -> int
  (** [i2c_dev: i2c_t] *)

  val set_i2c_dev : rw sht3x_dev_t -> int -> unit

  val i2c_addr : _ sht3x_dev_t -> int
  (** [i2c_addr: uint8_t] *)

  val set_i2c_addr : rw sht3x_dev_t -> int -> unit

  val mode : _ sht3x_dev_t -> int
  (** [mode: sht3x_mode_t] *)

  val set_mode : rw sht3x_dev_t -> int -> unit

  val repeat : _ sht3x_dev_t -> int
  (** [repeat: sht3x_repeat_t] *)

  val set_repeat : rw sht3x_dev_t -> int -> unit

  val meas_started : _ sht3x_dev_t -> bool
  (** [meas_started: _Bool] *)

  val set_meas_started : rw sht3x_dev_t -> bool -> unit

  val meas_start_time : _ sht3x_dev_t -> int32
  (** [meas_start_time: uint32_t] *)

  val set_meas_start_time : rw sht3x_dev_t -> int32 -> unit

  val meas_duration : _ sht3x_dev_t -> int32
  (** [meas_duration: uint32_t] *)

  val set_meas_duration : rw sht3x_dev_t -> int32 -> unit

  type fields = { i2c_dev : int; i2c_addr : int; mode : int; repeat : int; meas_started : bool; meas_start_time : int32; meas_duration : int32; }

  val read : _ sht3x_dev_t -> fields

  val write : rw sht3x_dev_t -> fields -> unit
end

(** [sht3x_params_t] *)
module Sht3x_params_t : sig
  val create : unit -> rw sht3x_params_t
  (** All zeros, in C's heap, where it stays. *)

  val create_array : int -> rw sht3x_params_t array
  (** That many, one after the other. *)

  val i2c_dev : _ sht3x_params_t -> int
  (** [i2c_dev: i2c_t] *)

  val set_i2c_dev : rw sht3x_params_t -> int -> unit

  val i2c_addr : _ sht3x_params_t -> int
  (** [i2c_addr: uint8_t] *)

  val set_i2c_addr : rw sht3x_params_t -> int -> unit

  val mode : _ sht3x_params_t -> int
  (** [mode: sht3x_mode_t] *)

  val set_mode : rw sht3x_params_t -> int -> unit

  val repeat : _ sht3x_params_t -> int
  (** [repeat: sht3x_repeat_t] *)

  val set_repeat : rw sht3x_params_t -> int -> unit

  type fields = { i2c_dev : int; i2c_addr : int; mode : int; repeat : int; }

  val read : _ sht3x_params_t -> fields

  val write : rw sht3x_params_t -> fields -> unit
end

(** {1 Default parameters} *)

val sht3x_params : ?index:int -> unit -> rw sht3x_params_t
(** A new copy of [sht3x_params[index]] of [sht3x_params.h]: the defaults, as the board and
    [CFLAGS] have set them. *)

(** {1 Functions} *)

val sht3x_init : rw sht3x_dev_t -> _ sht3x_params_t -> int
(** [sht3x_init dev params] calls [int sht3x_init(sht3x_dev_t *dev, const sht3x_params_t
    *params)]. *)

val sht3x_read : rw sht3x_dev_t -> int * int * int
(** [sht3x_read dev] calls [int sht3x_read(sht3x_dev_t *dev, int16_t *temp, int16_t *hum)],
    and gives [result, temp, hum]. *)

(** {1 Other ways to call them} *)

(** The same functions on a thread of their own. Only the calling fiber waits. *)
module Worker : sig
  val sht3x_init : rw sht3x_dev_t -> _ sht3x_params_t -> int
  val sht3x_read : rw sht3x_dev_t -> int * int * int
end

(** Each gives the simulator a function to call instead. On a board it does nothing. *)
module Stand_in : sig
  val sht3x_init : (rw sht3x_dev_t -> ro sht3x_params_t -> int) -> unit
  val sht3x_read : (rw sht3x_dev_t -> int * int * int) -> unit
end
