(* The driver against a model of its thermometer. `ocaml-riot test` runs this. *)

let room = ref 21.25

let lm75 written count =
  assert (written = "\x00" && count = 2);
  let register = Bytes.create 2 in
  Bytes.set_int16_be register 0 (truncate (!room *. 256.));
  Ok (Bytes.to_string register)

let () =
  let sensor = Sensor.open_ ~bus:0 ~addr:0x48 in
  assert (Sensor.read sensor = Error (Bus `Nack));
  Riot_sim.i2c ~bus:0 ~addr:0x48 lm75;
  assert (Sensor.read sensor = Ok 21.25);
  room := -12.5;
  assert (Sensor.read sensor = Ok (-12.5));
  room := 85.;
  assert (Sensor.read sensor = Error (Implausible 85.))
