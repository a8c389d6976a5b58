open Riot

type t = { bus : I2c.t; addr : int }
type error = Bus of I2c.error | Implausible of float

let open_ ~bus ~addr = { bus = I2c.open_ bus; addr }

let read { bus; addr } =
  match I2c.read bus ~addr ~prefix:"\x00" 2 with
  | Error error -> Error (Bus error)
  | Ok raw ->
      let celsius = float_of_int (Bytes.get_int16_be (Bytes.of_string raw) 0) /. 256. in
      if celsius < -30. || celsius > 70. then Error (Implausible celsius) else Ok celsius

let string_of_error = function
  | Bus error -> I2c.string_of_error error
  | Implausible celsius -> Printf.sprintf "%.1f °C is implausible" celsius
