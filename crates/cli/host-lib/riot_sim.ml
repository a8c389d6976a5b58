module Host = Riot_host

exception Reset = Host.Reset
exception Stopped = Host.Stopped

let tell letter text = ignore (Host.exchange letter text)
let boot = Host.boot
let log shown = tell 'L' (if shown then "on" else "")

let play script =
  match Host.exchange 'P' script with "" -> () | fault -> invalid_arg ("Riot_sim: " ^ fault)

let start ?(script = "") ?log:(shown = false) ?coap_port () =
  let set_port port =
    if port < 0 || port > 65535 then invalid_arg "Riot_sim.start: a port is 0 to 65535";
    tell 'C' (string_of_int port)
  in
  Host.fresh_board ();
  log shown;
  Option.iter set_port coap_port;
  play script

let cut_power () = try tell 'O' "" with Reset -> boot ()
let advance ~ms = Riot_timer.sleep_ms ms
let now_us () = int_of_string (Host.exchange 'T' "")

let name pin =
  let id = Riot_gpio.id_of_pin pin in
  Printf.sprintf "P%d.%d" (id / 32) (id mod 32)

let drive pin level =
  let level = match level with `High -> "high" | `Low -> "low" | `Float -> "float" in
  play (Printf.sprintf "pin %s %s" (name pin) level)

let press ?(ms = 100) button = play (Printf.sprintf "press %d for %dms" button ms)

let send command text =
  let escaped = Buffer.create 16 in
  String.iter (fun byte -> Printf.bprintf escaped "\\x%02x" (Char.code byte)) text;
  play (Printf.sprintf "%s \"%s\"" command (Buffer.contents escaped))

let type_in = send "stdin"

let changes_of signal =
  let times = List.tl (String.split_on_char ' ' (Host.exchange 'W' signal)) in
  Array.to_list (Array.mapi (fun i at -> (int_of_string at, i mod 2 = 0)) (Array.of_list times))

let changes pin = changes_of (name pin)

let led_changes led =
  if led < 0 || led > 2 then invalid_arg "Riot_sim: the LEDs are 0 to 2";
  changes_of ("LED" ^ string_of_int led)

let level pin = List.length (changes pin) mod 2 = 1
let led number = List.length (led_changes number) mod 2 = 1

let i2c ~bus ~addr model =
  play (Printf.sprintf "i2c %d %d off" bus addr);
  Host.attach (Printf.sprintf "i2c %d %d" bus addr) (fun count written ->
      match model written count with
      | Ok bytes -> "D" ^ bytes
      | Error `Nack -> "N"
      | Error `Arbitration_lost -> "A"
      | Error `Timeout -> "T"
      | Error `Bus_error -> "B")

let spi ~cs model =
  let answer = ref None in
  play ("spi " ^ name cs);
  Host.attach ("spi " ^ name cs) (fun is_fresh bytes ->
      if is_fresh = 1 || Option.is_none !answer then answer := Some (model ());
      String.map (Option.get !answer) bytes)

let uart port model =
  let device = "uart " ^ string_of_int port in
  send device "";
  Host.attach device (fun _ bytes -> send device (model bytes); "")
