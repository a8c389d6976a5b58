(* A sensor node: it serves its SAUL readings over CoAP and reports them to observers, lets a
   client switch the LED, and keeps its reporting interval across a reboot.

     coap-client -m get -s 60 'coap://[ADDRESS]/sensors'
     coap-client -m put -e 1 'coap://[ADDRESS]/led'
     coap-client -m put -e 5 'coap://[ADDRESS]/interval' *)

open Riot

(* The readings *)

let describe device =
  match Saul.read device with
  | Error _ -> None
  | Ok { values; unit } ->
    let values = List.map (Printf.sprintf "%g") (Array.to_list values) in
    let line = Printf.sprintf "%s: %s %s" (Saul.name device) (String.concat " " values) in
    Some (String.trim (line (Saul.string_of_unit unit)) ^ "\n")

let readings () = String.concat "" (List.filter_map describe (Saul.all ()))

(* The interval, in seconds *)

let parse_interval text =
  match int_of_string_opt (String.trim text) with
  | Some seconds when seconds >= 1 && seconds <= 86_400 -> Some seconds
  | _ -> None

let load_interval () =
  match open_in "interval" with
  | exception Sys_error _ -> None
  | file ->
    let line = try input_line file with End_of_file -> "" in
    close_in file;
    parse_interval line

(* Renaming is atomic, so a power cut leaves either the old value or the new one. *)
let save_interval seconds =
  let file = open_out "interval.new" in
  Fun.protect ~finally:(fun () -> close_out_noerr file) (fun () ->
      output_string file (string_of_int seconds);
      close_out file);
  Sys.rename "interval.new" "interval"

let report_every seconds = Timer.every ~ms:(seconds * 1000) (fun () -> Coap.notify "/sensors")
let interval = ref (Option.value (load_interval ()) ~default:10)
let reporter = ref (report_every !interval)

let put_interval (request : Coap.request) =
  match parse_interval request.payload with
  | None -> Coap.reply `Bad_request ~body:"the interval is 1 to 86400 seconds"
  | Some seconds ->
    save_interval seconds;
    interval := seconds;
    Event.cancel !reporter;
    reporter := report_every seconds;
    Coap.notify "/sensors";
    Coap.reply `Changed

(* The LED *)

let lit = ref false

let put_led (request : Coap.request) =
  match String.trim request.payload with
  | ("0" | "1") as state ->
    lit := state = "1";
    Led.set 0 !lit;
    Coap.reply `Changed
  | _ -> Coap.reply `Bad_request ~body:"the LED is 0 or 1"

let resources =
  [ Coap.resource "/sensors" ~observable:true ~attributes:[ ("title", "SAUL readings") ]
      ~get:(fun _ -> Coap.content ~max_age:!interval (readings ()));
    Coap.resource "/led" ~observable:true ~put:put_led
      ~get:(fun _ -> Coap.content (if !lit then "1" else "0"));
    Coap.resource "/interval" ~put:put_interval
      ~get:(fun _ -> Coap.content (string_of_int !interval)) ]

let () =
  Led.off 0;
  ignore (Coap.serve resources);
  Printf.printf "Reporting every %d s\n" !interval;
  List.iter (fun address -> Printf.printf "Address: %s\n%!" (Ipv6.to_string address)) (Ipv6.own ())
