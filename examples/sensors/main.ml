(* Reads every sensor and actuator that the board has, every two seconds. *)

open Riot

let show device =
  Printf.printf "  %s:" (Saul.name device);
  match Saul.read device with
  | Ok { values; unit } ->
    Array.iter (Printf.printf " %g") values;
    Printf.printf " %s\n" (Saul.string_of_unit unit)
  | Error `Unsupported -> print_endline " write-only"
  | Error `Failed -> print_endline " no answer"

let () =
  let devices = Saul.all () and period = Timer.period ~ms:2000 in
  while true do
    Printf.printf "%d SAUL devices\n" (List.length devices);
    List.iter show devices;
    Timer.wait period
  done
