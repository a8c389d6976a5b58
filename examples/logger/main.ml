(* Reports the temperature to an MQTT broker. A reading waits in flash until the broker has it, so
   neither an outage nor a power cut loses one. Change the defaults here, or with Store.set. *)

open Riot

let setting name default = Option.value (Store.get name) ~default
let number name default = Option.fold (Store.get name) ~none:default ~some:int_of_string
let broker = setting "broker" "localhost"
let node = setting "name" "logger"
let readings = Store.Queue.open_ "readings" ~capacity:(number "capacity" 40_000)

let millidegrees () =
  match Option.map (Saul.read_int ~decimals:3) (Saul.find_kind Temperature) with
  | Some (Ok value) -> string_of_int value
  | _ -> "null"

(* A reading may arrive twice, which its serial number shows. *)
let measure () =
  let serial = string_of_int (Store.Queue.pushed readings) in
  let time = Option.fold (Clock.now_ms ()) ~none:"null" ~some:Int64.to_string in
  match Store.Queue.push readings ("[" ^ serial ^ "," ^ time ^ "," ^ millidegrees () ^ "]") with
  | Ok () -> ()
  | Error `Full -> print_endline "The queue is full"
  | exception Sys_error message -> print_endline message

let () =
  let period = number "period" 60_000 and time_server = Store.get "ntp" in
  let mqtt = Mqtt.start ~port:(number "port" 1883) ~client_id:node broker in
  print_endline ("Logging to " ^ broker ^ ", with " ^ string_of_int (Store.Queue.length readings) ^ " readings waiting");
  ignore (Timer.every ~ms:period measure);
  while true do
    match Store.Queue.peek readings with
    | Some reading -> (
      match Mqtt.publish mqtt ~qos:1 ~topic:("readings/" ^ node) reading with
      | Ok () -> Store.Queue.drop readings
      | Error error -> print_endline (Mqtt.string_of_error error); Timer.sleep_ms 1000)
    | None ->
      if Option.is_none (Clock.now_ms ()) then Option.iter (fun host -> ignore (Clock.sync host)) time_server;
      Timer.sleep_ms period
  done
