type mode = Auto | Hold of float | Off

let frost = 5.
let boost = 23.
let hysteresis = 0.5

let string_of_mode = function
  | Auto -> "auto"
  | Hold celsius -> Printf.sprintf "hold %.1f °C" celsius
  | Off -> "off"

let next = function Auto -> Hold boost | Hold _ -> Off | Off -> Auto

let target mode schedule ~minute =
  match mode with Auto -> Schedule.target schedule ~minute | Hold celsius -> celsius | Off -> frost

let should_heat ~heating ~target = function
  | None -> false
  | Some celsius ->
      if heating then celsius < target +. hysteresis else celsius <= target -. hysteresis
