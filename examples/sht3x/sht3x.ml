(* Written by ocaml-riot bind from sht3x.h. Bind it again when that changes. *)

module Ffi' = Riot.Ffi.Unsafe

external constant' : string -> string -> 'a -> 'a = "C1 constant"

type ro = Riot.Ffi.ro
type rw = Riot.Ffi.rw
type 'access memory = 'access Riot.Ffi.memory
type 'access sht3x_dev_t = ([ `sht3x_dev_t ], 'access) Riot.Ffi.pointer
type 'access sht3x_params_t = ([ `sht3x_params_t ], 'access) Riot.Ffi.pointer

let sht3x_ok = constant' {|sht3x.h|} "SHT3X_OK == 0" (0)

let sht3x_error_i2c = constant' {|sht3x.h|} "SHT3X_ERROR_I2C == 1" (1)

let sht3x_error_crc = constant' {|sht3x.h|} "SHT3X_ERROR_CRC == 2" (2)

let sht3x_error_status = constant' {|sht3x.h|} "SHT3X_ERROR_STATUS == 3" (3)

let sht3x_error_measure_cmd_inv = constant' {|sht3x.h|} "SHT3X_ERROR_MEASURE_CMD_INV == 4" (4)

let sht3x_single_shot = constant' {|sht3x.h|} "SHT3X_SINGLE_SHOT == 0" (0)

let sht3x_periodic_0_5_mps = constant' {|sht3x.h|} "SHT3X_PERIODIC_0_5_MPS == 1" (1)

let sht3x_periodic_1_mps = constant' {|sht3x.h|} "SHT3X_PERIODIC_1_MPS == 2" (2)

let sht3x_periodic_2_mps = constant' {|sht3x.h|} "SHT3X_PERIODIC_2_MPS == 3" (3)

let sht3x_periodic_4_mps = constant' {|sht3x.h|} "SHT3X_PERIODIC_4_MPS == 4" (4)

let sht3x_periodic_10_mps = constant' {|sht3x.h|} "SHT3X_PERIODIC_10_MPS == 5" (5)

let sht3x_high = constant' {|sht3x.h|} "SHT3X_HIGH == 0" (0)

let sht3x_medium = constant' {|sht3x.h|} "SHT3X_MEDIUM == 1" (1)

let sht3x_low = constant' {|sht3x.h|} "SHT3X_LOW == 2" (2)

let sht3x_i2c_addr_1 = constant' {|sht3x.h|} "SHT3X_I2C_ADDR_1 == 68" (68)

let sht3x_i2c_addr_2 = constant' {|sht3x.h|} "SHT3X_I2C_ADDR_2 == 69" (69)

module Sht3x_dev_t = struct
  external size''c : unit -> int =
    {|C1 data sht3x_dev_t.size(_ unit) -> unsigned
    #include "sht3x.h"
    return OCAML_SIZE(sht3x_dev_t, 7);|}

  let size' () = size''c ()

  let create () = Ffi'.create ~size:(size' ())
  let create_array count = Ffi'.create_array ~size:(size' ()) count

  external i2c_dev'c : _ sht3x_dev_t -> int =
    {|C1 data sht3x_dev_t.i2c_dev(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, i2c_dev, i2c_t);
    OCAML_SIGNED(i2c_t, 0);
    return OCAML_FIELD(sht3x_dev_t, _0, i2c_dev, 0, i);|}

  let i2c_dev a0 = i2c_dev'c a0

  external set_i2c_dev'c : rw sht3x_dev_t -> int -> unit =
    {|C1 data sht3x_dev_t.i2c_dev(it pointer, value 0..255) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, i2c_dev, i2c_t);
    OCAML_HOLDS(i2c_t, 0, 255);
    OCAML_FIELD(sht3x_dev_t, _0, i2c_dev, 0, i) = _1;|}

  let set_i2c_dev a0 a1 = set_i2c_dev'c a0 a1

  external i2c_addr'c : _ sht3x_dev_t -> int =
    {|C1 data sht3x_dev_t.i2c_addr(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, i2c_addr, uint8_t);
    return OCAML_FIELD(sht3x_dev_t, _0, i2c_addr, 1, i);|}

  let i2c_addr a0 = i2c_addr'c a0

  external set_i2c_addr'c : rw sht3x_dev_t -> int -> unit =
    {|C1 data sht3x_dev_t.i2c_addr(it pointer, value 0..255) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, i2c_addr, uint8_t);
    OCAML_FIELD(sht3x_dev_t, _0, i2c_addr, 1, i) = _1;|}

  let set_i2c_addr a0 a1 = set_i2c_addr'c a0 a1

  external mode'c : _ sht3x_dev_t -> int =
    {|C1 data sht3x_dev_t.mode(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, mode, sht3x_mode_t);
    OCAML_SIGNED(sht3x_mode_t, 0);
    return OCAML_FIELD(sht3x_dev_t, _0, mode, 2, i);|}

  let mode a0 = mode'c a0

  external set_mode'c : rw sht3x_dev_t -> int -> unit =
    {|C1 data sht3x_dev_t.mode(it pointer, value 0..5) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, mode, sht3x_mode_t);
    OCAML_HOLDS(sht3x_mode_t, 0, 5);
    OCAML_FIELD(sht3x_dev_t, _0, mode, 2, i) = _1;|}

  let set_mode a0 a1 = set_mode'c a0 a1

  external repeat'c : _ sht3x_dev_t -> int =
    {|C1 data sht3x_dev_t.repeat(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, repeat, sht3x_repeat_t);
    OCAML_SIGNED(sht3x_repeat_t, 0);
    return OCAML_FIELD(sht3x_dev_t, _0, repeat, 3, i);|}

  let repeat a0 = repeat'c a0

  external set_repeat'c : rw sht3x_dev_t -> int -> unit =
    {|C1 data sht3x_dev_t.repeat(it pointer, value 0..2) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, repeat, sht3x_repeat_t);
    OCAML_HOLDS(sht3x_repeat_t, 0, 2);
    OCAML_FIELD(sht3x_dev_t, _0, repeat, 3, i) = _1;|}

  let set_repeat a0 a1 = set_repeat'c a0 a1

  external meas_started'c : _ sht3x_dev_t -> bool =
    {|C1 data sht3x_dev_t.meas_started(it pointer) -> bool
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_started, _Bool);
    return OCAML_FIELD(sht3x_dev_t, _0, meas_started, 4, i);|}

  let meas_started a0 = meas_started'c a0

  external set_meas_started'c : rw sht3x_dev_t -> bool -> unit =
    {|C1 data sht3x_dev_t.meas_started(it pointer, value bool) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_started, _Bool);
    OCAML_FIELD(sht3x_dev_t, _0, meas_started, 4, i) = _1;|}

  let set_meas_started a0 a1 = set_meas_started'c a0 a1

  external meas_start_time'c : _ sht3x_dev_t -> int32 =
    {|C1 data sht3x_dev_t.meas_start_time(it pointer) -> uint32
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_start_time, uint32_t);
    return OCAML_FIELD(sht3x_dev_t, _0, meas_start_time, 5, i);|}

  let meas_start_time a0 = meas_start_time'c a0

  external set_meas_start_time'c : rw sht3x_dev_t -> int32 -> unit =
    {|C1 data sht3x_dev_t.meas_start_time(it pointer, value int32) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_start_time, uint32_t);
    OCAML_FIELD(sht3x_dev_t, _0, meas_start_time, 5, i) = (uint32_t)_1;|}

  let set_meas_start_time a0 a1 = set_meas_start_time'c a0 a1

  external meas_duration'c : _ sht3x_dev_t -> int32 =
    {|C1 data sht3x_dev_t.meas_duration(it pointer) -> uint32
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_duration, uint32_t);
    return OCAML_FIELD(sht3x_dev_t, _0, meas_duration, 6, i);|}

  let meas_duration a0 = meas_duration'c a0

  external set_meas_duration'c : rw sht3x_dev_t -> int32 -> unit =
    {|C1 data sht3x_dev_t.meas_duration(it pointer, value int32) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_dev_t, meas_duration, uint32_t);
    OCAML_FIELD(sht3x_dev_t, _0, meas_duration, 6, i) = (uint32_t)_1;|}

  let set_meas_duration a0 a1 = set_meas_duration'c a0 a1

  type fields = { i2c_dev : int; i2c_addr : int; mode : int; repeat : int; meas_started : bool; meas_start_time : int32; meas_duration : int32; }

  let read it' = { i2c_dev = i2c_dev it'; i2c_addr = i2c_addr it'; mode = mode it'; repeat = repeat it'; meas_started = meas_started it'; meas_start_time = meas_start_time it'; meas_duration = meas_duration it'; }

  let write it' fields' = set_i2c_dev it' fields'.i2c_dev; set_i2c_addr it' fields'.i2c_addr; set_mode it' fields'.mode; set_repeat it' fields'.repeat; set_meas_started it' fields'.meas_started; set_meas_start_time it' fields'.meas_start_time; set_meas_duration it' fields'.meas_duration; ()
end

module Sht3x_params_t = struct
  external size''c : unit -> int =
    {|C1 data sht3x_params_t.size(_ unit) -> unsigned
    #include "sht3x.h"
    return OCAML_SIZE(sht3x_params_t, 4);|}

  let size' () = size''c ()

  let create () = Ffi'.create ~size:(size' ())
  let create_array count = Ffi'.create_array ~size:(size' ()) count

  external i2c_dev'c : _ sht3x_params_t -> int =
    {|C1 data sht3x_params_t.i2c_dev(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, i2c_dev, i2c_t);
    OCAML_SIGNED(i2c_t, 0);
    return OCAML_FIELD(sht3x_params_t, _0, i2c_dev, 0, i);|}

  let i2c_dev a0 = i2c_dev'c a0

  external set_i2c_dev'c : rw sht3x_params_t -> int -> unit =
    {|C1 data sht3x_params_t.i2c_dev(it pointer, value 0..255) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, i2c_dev, i2c_t);
    OCAML_HOLDS(i2c_t, 0, 255);
    OCAML_FIELD(sht3x_params_t, _0, i2c_dev, 0, i) = _1;|}

  let set_i2c_dev a0 a1 = set_i2c_dev'c a0 a1

  external i2c_addr'c : _ sht3x_params_t -> int =
    {|C1 data sht3x_params_t.i2c_addr(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, i2c_addr, uint8_t);
    return OCAML_FIELD(sht3x_params_t, _0, i2c_addr, 1, i);|}

  let i2c_addr a0 = i2c_addr'c a0

  external set_i2c_addr'c : rw sht3x_params_t -> int -> unit =
    {|C1 data sht3x_params_t.i2c_addr(it pointer, value 0..255) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, i2c_addr, uint8_t);
    OCAML_FIELD(sht3x_params_t, _0, i2c_addr, 1, i) = _1;|}

  let set_i2c_addr a0 a1 = set_i2c_addr'c a0 a1

  external mode'c : _ sht3x_params_t -> int =
    {|C1 data sht3x_params_t.mode(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, mode, sht3x_mode_t);
    OCAML_SIGNED(sht3x_mode_t, 0);
    return OCAML_FIELD(sht3x_params_t, _0, mode, 2, i);|}

  let mode a0 = mode'c a0

  external set_mode'c : rw sht3x_params_t -> int -> unit =
    {|C1 data sht3x_params_t.mode(it pointer, value 0..5) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, mode, sht3x_mode_t);
    OCAML_HOLDS(sht3x_mode_t, 0, 5);
    OCAML_FIELD(sht3x_params_t, _0, mode, 2, i) = _1;|}

  let set_mode a0 a1 = set_mode'c a0 a1

  external repeat'c : _ sht3x_params_t -> int =
    {|C1 data sht3x_params_t.repeat(it pointer) -> unsigned
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, repeat, sht3x_repeat_t);
    OCAML_SIGNED(sht3x_repeat_t, 0);
    return OCAML_FIELD(sht3x_params_t, _0, repeat, 3, i);|}

  let repeat a0 = repeat'c a0

  external set_repeat'c : rw sht3x_params_t -> int -> unit =
    {|C1 data sht3x_params_t.repeat(it pointer, value 0..2) -> unit
    #include "sht3x.h"
    OCAML_FIELD_IS(sht3x_params_t, repeat, sht3x_repeat_t);
    OCAML_HOLDS(sht3x_repeat_t, 0, 2);
    OCAML_FIELD(sht3x_params_t, _0, repeat, 3, i) = _1;|}

  let set_repeat a0 a1 = set_repeat'c a0 a1

  type fields = { i2c_dev : int; i2c_addr : int; mode : int; repeat : int; }

  let read it' = { i2c_dev = i2c_dev it'; i2c_addr = i2c_addr it'; mode = mode it'; repeat = repeat it'; }

  let write it' fields' = set_i2c_dev it' fields'.i2c_dev; set_i2c_addr it' fields'.i2c_addr; set_mode it' fields'.mode; set_repeat it' fields'.repeat; ()
end

external sht3x_params''c : int -> rw sht3x_params_t -> bool =
  {|C1 data sht3x_params(index unsigned, into pointer) -> bool
  #include "sht3x.h"
  #include "sht3x_params.h"
  OCAML_SAME(__typeof__(sht3x_params[0]), sht3x_params_t);
  return OCAML_DEFAULTS(sht3x_params, _0, _1, { .i = 0 }, { .i = 68 }, { .i = 3 }, { .i = 0 });|}

let sht3x_params' a0 a1 = sht3x_params''c a0 a1

let sht3x_params ?(index = 0) () =
  let it = Sht3x_params_t.create () in
  match sht3x_params' index it with
  | true -> it
  | false -> Riot.Ffi.unsafe_free it; Stdlib.invalid_arg "sht3x_params: index is out of range"

let sht3x_init'stand_in : (rw sht3x_dev_t -> ro sht3x_params_t -> int) option Stdlib.ref = Stdlib.ref None

external sht3x_init'c : rw sht3x_dev_t -> _ sht3x_params_t -> int =
  {|C1 direct sht3x_init(dev pointer, params pointer) -> int
  #include "sht3x.h"
  OCAML_DECLARED(int, sht3x_init, (sht3x_dev_t *, const sht3x_params_t *));
  return sht3x_init(_0, _1);|}

let sht3x_init a0 a1 =
  match sht3x_init'stand_in.contents with
  | Some f -> f a0 (Riot.Ffi.read_only a1)
  | None ->
    sht3x_init'c a0 a1

let sht3x_read'stand_in : (rw sht3x_dev_t -> int * int * int) option Stdlib.ref = Stdlib.ref None

external sht3x_read'c : rw sht3x_dev_t -> bytes -> int =
  {|C1 sht3x_read(dev pointer, cells bytes 16..16) -> int
  #include "sht3x.h"
  OCAML_DECLARED(int, sht3x_read, (sht3x_dev_t *, int16_t *, int16_t *));
  int16_t _out1 = 0;
  int16_t _out2 = 0;
  __auto_type _result = sht3x_read(_0, &_out1, &_out2);
  OCAML_PUT(_1, 0, i, _out1);
  OCAML_PUT(_1, 1, i, _out2);
  return _result;|}

let sht3x_read a0 =
  match sht3x_read'stand_in.contents with
  | Some f -> f a0
  | None ->
    let cells = Ffi'.cells 2 in
    let result = sht3x_read'c a0 cells in
    (result, Ffi'.int "sht3x_read" cells 0, Ffi'.int "sht3x_read" cells 1)

module Worker = struct
  external sht3x_init'c : rw sht3x_dev_t -> _ sht3x_params_t -> bytes -> int =
    {|C1 worker sht3x_init(dev pointer, params pointer, cells bytes 8..8) -> int
    #include "sht3x.h"
    OCAML_DECLARED(int, sht3x_init, (sht3x_dev_t *, const sht3x_params_t *));
    OCAML_PUT(_2, 0, i, sht3x_init(_0, _1));|}

  let sht3x_init a0 a1 =
    match sht3x_init'stand_in.contents with
    | Some f -> Ffi'.check_wait (); f a0 (Riot.Ffi.read_only a1)
    | None ->
      let cells = Ffi'.cells 1 in
      Ffi'.on_worker (fun () -> sht3x_init'c a0 a1 cells) [ (0, cells); ] (fun () -> (Ffi'.int "sht3x_init" cells 0))

  external sht3x_read'c : rw sht3x_dev_t -> bytes -> int =
    {|C1 worker sht3x_read(dev pointer, cells bytes 24..24) -> int
    #include "sht3x.h"
    OCAML_DECLARED(int, sht3x_read, (sht3x_dev_t *, int16_t *, int16_t *));
    int16_t _out1 = 0;
    int16_t _out2 = 0;
    OCAML_PUT(_1, 0, i, sht3x_read(_0, &_out1, &_out2));
    OCAML_PUT(_1, 1, i, _out1);
    OCAML_PUT(_1, 2, i, _out2);|}

  let sht3x_read a0 =
    match sht3x_read'stand_in.contents with
    | Some f -> Ffi'.check_wait (); f a0
    | None ->
      let cells = Ffi'.cells 3 in
      Ffi'.on_worker (fun () -> sht3x_read'c a0 cells) [ (0, cells); ] (fun () -> (Ffi'.int "sht3x_read" cells 0, Ffi'.int "sht3x_read" cells 1, Ffi'.int "sht3x_read" cells 2))
end

module Stand_in = struct
  let sht3x_init f = if Riot.Ffi.simulated then sht3x_init'stand_in.contents <- Some f
  let sht3x_read f = if Riot.Ffi.simulated then sht3x_read'stand_in.contents <- Some f
end
