(* A dune project with a library of its own, which uses yojson. *)

open Riot

let celsius () =
  match Option.map Saul.read (Saul.find_kind Temperature) with
  | Some (Ok { values; unit = Celsius }) -> Some values.(0)
  | _ -> None

let () =
  let period = Timer.period ~ms:2000 in
  while true do
    let uptime_ms = Timer.now_ms () in
    print_endline (Report.to_json ~board:(Board.name ()) ~uptime_ms ~celsius:(celsius ()));
    Timer.wait period
  done
