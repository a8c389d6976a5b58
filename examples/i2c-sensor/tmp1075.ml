open Riot

type t = { bus : I2c.t; addr : int; buffer : bytes }

let temperature_register = "\x00"
let create ~addr bus = { bus; addr; buffer = Bytes.create 2 }

(* The upper twelve bits count sixteenths of a degree. *)
let celsius { bus; addr; buffer } =
  I2c.read_into bus ~addr ~prefix:temperature_register buffer ~pos:0 ~len:2
  |> Result.map (fun () -> float (Bytes.get_int16_be buffer 0 asr 4) /. 16.)
