(* Anyone can declare an external, so a pin that is not open must not reach the driver. *)

external read : int -> bool = "riot_gpio_read"
external write : int -> bool -> unit = "riot_gpio_write"
external toggle : int -> unit = "riot_gpio_toggle"

let attempt f pin =
  match f pin with
  | () -> print_endline "done"
  | exception Invalid_argument message -> print_endline message

let () =
  let output = Riot.Gpio.output (Riot.Gpio.pin ~port:0 4) in
  List.iter (attempt toggle) [ 4; 5; 516; -1 ];
  Riot.Gpio.close output;
  attempt (fun pin -> write pin true) 4;
  attempt (fun pin -> ignore (read pin)) 4
