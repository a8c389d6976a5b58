open Riot
open Check

let show device =
  match Saul.read device with
  | Ok { values; unit } ->
    Array.iter (Printf.printf "%.10g ") values;
    print_endline (Saul.string_of_unit unit)
  | Error `Failed -> print_endline "failed"
  | Error `Unsupported -> print_endline "unsupported"

let () =
  let motion = Option.get (Saul.find_kind Acceleration) in
  let led = Option.get (Saul.find_name "Led Green") in
  print_endline (Saul.name motion);
  assert (Saul.kind led = Switch && Saul.find_name "none" = None && Saul.find_kind Co2 = None);
  show motion;
  show (Option.get (Saul.find_kind Pressure));
  let pressure decimals = Saul.read_int (Option.get (Saul.find_kind Pressure)) ~decimals in
  assert (List.map pressure [ -3; 0; 2; 9 ] = [ Ok 101; Ok 101320; Ok 10132000; Ok max_int ]);
  assert (Saul.read_int motion ~decimals:3 = Ok 12);
  Timer.sleep_ms 20;
  show motion;
  assert (Saul.write led [| 1. |] = Ok () && Saul.write motion [| 1. |] = Error `Unsupported);
  List.iter (fun values -> refused (fun () -> Saul.write led values)) [ [||]; [| nan |]; [| infinity |] ]
