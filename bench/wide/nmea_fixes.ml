(* Checks and parses a GPS receiver's NMEA sentences, and tracks the best fix. *)

type fix = { seconds : int; latitude : int; longitude : int; satellites : int }
type sentence = Fix of fix | Speed of int | Other of string

let checksum body = String.fold_left (fun sum c -> sum lxor Char.code c) 0 body
let frame body = Printf.sprintf "$%s*%02X\r\n" body (checksum body)

let unframe line =
  let line = String.trim line in
  match String.rindex_opt line '*' with
  | Some star when line.[0] = '$' ->
    let body = String.sub line 1 (star - 1) in
    let given = int_of_string_opt ("0x" ^ String.sub line (star + 1) 2) in
    if given = Some (checksum body) then Ok body else Error `Checksum
  | _ -> Error `Framing

let fixed_point text =
  match String.split_on_char '.' text with
  | [ whole; fraction ] -> (int_of_string whole * 1000) + int_of_string fraction
  | _ -> failwith "fixed_point"

let signed value = function "S" | "W" -> -value | _ -> value

let seconds_of text =
  let part i = int_of_string (String.sub text (2 * i) 2) in
  (part 0 * 3600) + (part 1 * 60) + part 2

let parse body =
  match String.split_on_char ',' body with
  | "GPGGA" :: time :: lat :: ns :: lon :: ew :: _ :: satellites :: _ ->
    Fix
      { seconds = seconds_of time;
        latitude = signed (fixed_point lat) ns;
        longitude = signed (fixed_point lon) ew;
        satellites = int_of_string satellites }
  | "GPVTG" :: _ :: _ :: speed :: _ -> Speed (fixed_point speed)
  | kind :: _ -> Other kind
  | [] -> Other ""

let recording seed =
  List.init 12 (fun i ->
      let k = (seed * 7) + (i * 13) in
      match i mod 4 with
      | 0 | 2 ->
        frame
          (Printf.sprintf "GPGGA,12%02d%02d,48%02d.%03d,N,011%02d.%03d,W,1,%02d,0.9,545.4,M"
             (k mod 60) i (k mod 59) (k mod 997) (k mod 53) (k mod 991) (k mod 13))
      | 1 -> frame (Printf.sprintf "GPVTG,054.7,T,%03d.%03d,K" (k mod 120) (k mod 1000))
      | _ -> if i = 7 then "$GPGSV,2,1,08*00\r\n" else frame "GPGSA,A,3,04,05,,09,12")

let () =
  let n = read_int () in
  let lines = recording (min n 3) in
  let best = ref None and distance = ref 0 and bad = ref 0 in
  for _ = 1 to n do
    lines
    |> List.iter (fun line ->
           match Result.map parse (unframe line) with
           | Ok (Fix fix) ->
             let better = Option.fold ~none:true ~some:(fun b -> fix.satellites >= b.satellites) in
             if better !best then best := Some fix
           | Ok (Speed speed) -> distance := (!distance + speed) land 0xFFFFFF
           | Ok (Other kind) -> distance := !distance + String.length kind
           | Error (`Checksum | `Framing) -> incr bad)
  done;
  let fix = Option.get !best in
  Printf.printf "%d %d %d\n" (fix.seconds + fix.latitude + fix.longitude) !distance !bad
