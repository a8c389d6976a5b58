type t =
  | Status
  | Mode of Control.mode
  | Time of int
  | At of int * float
  | Drop of int
  | Schedule
  | Log of int
  | Stats
  | Help

let help =
  "status | auto | off | hold DEGREES | time HH:MM | schedule | at HH:MM DEGREES | drop HH:MM | \
   log [COUNT] | stats"

let ( let* ) = Result.bind

let degrees word =
  match float_of_string_opt word with
  | Some celsius when celsius >= 5. && celsius <= 30. -> Ok celsius
  | _ -> Error (Printf.sprintf "%S is not a temperature from 5 to 30" word)

let minute word =
  match Scanf.sscanf word "%u:%u%!" (fun hour minute -> (hour, minute)) with
  | hour, minute when hour >= 0 && hour < 24 && minute >= 0 && minute < 60 ->
      Ok ((hour * 60) + minute)
  | _ | (exception (Scanf.Scan_failure _ | Failure _ | End_of_file)) ->
      Error (Printf.sprintf "%S is not a time such as 06:30" word)

let parse line =
  match String.split_on_char ' ' (String.lowercase_ascii line) |> List.filter (( <> ) "") with
  | [] | [ "status" ] -> Ok Status
  | [ "auto" ] -> Ok (Mode Auto)
  | [ "off" ] -> Ok (Mode Off)
  | [ "hold"; word ] ->
      let* celsius = degrees word in
      Ok (Mode (Hold celsius))
  | [ "time"; word ] -> Result.map (fun minute -> Time minute) (minute word)
  | [ "at"; time; word ] ->
      let* minute = minute time in
      let* celsius = degrees word in
      Ok (At (minute, celsius))
  | [ "drop"; word ] -> Result.map (fun minute -> Drop minute) (minute word)
  | [ "schedule" ] -> Ok Schedule
  | [ "log" ] -> Ok (Log max_int)
  | [ "log"; word ] -> (
      match int_of_string_opt word with
      | Some count when count > 0 -> Ok (Log count)
      | _ -> Error (Printf.sprintf "%S is not a count" word))
  | [ "stats" ] -> Ok Stats
  | [ "help" ] -> Ok Help
  | _ -> Error "no such command; try help"
