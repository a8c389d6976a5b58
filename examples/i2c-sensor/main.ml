(* Reads a sensor once a second, through a driver written in OCaml. *)

open Riot

let report sensor () =
  match Tmp1075.celsius sensor with
  | Ok celsius -> Printf.printf "%.2f °C\n" celsius
  | Error error -> print_endline (I2c.string_of_error error)

let () =
  let sensor = Tmp1075.create ~addr:0x50 (I2c.open_ 0) in
  ignore (Timer.every ~ms:1000 (report sensor))
