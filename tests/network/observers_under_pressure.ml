(* Observers that are slow, silent or too many (RFC 7641, sections 4.5.1 and 7). *)
open Riot
open Wire

let state = ref 0
let resource = Coap.resource "/" ~observable:true ~get:(fun _ -> Coap.content (string_of_int !state))

(* What has been sent to each token. *)
let heard = Hashtbl.create 16
let to_ token = Option.value (Hashtbl.find_opt heard token) ~default:[]
let is_current token = (List.hd (to_ token)).payload = string_of_int !state

(* A client that acknowledges after so many milliseconds, or never. *)
let client ?after () =
  let socket = Udp.bind () in
  let send m = ignore (Udp.send socket server (encode m)) in
  let hear _ datagram =
    let m = decode datagram in
    if m.kind <> "ACK" then Hashtbl.replace heard m.token ({ m with options = [] } :: to_ m.token);
    match after with
    | Some ms when m.kind = "CON" -> ignore (Timer.after ~ms (fun () -> send (empty "ACK" m.id)))
    | _ -> ()
  in
  ignore (Udp.on_receive socket hear);
  (socket, fun token -> send (message ~token 1 [ (6, "") ]); Timer.sleep_ms 1)

let change_for ~seconds =
  for _ = 1 to 10 * seconds do
    incr state;
    Coap.notify "/";
    Timer.sleep_ms 100
  done;
  Timer.sleep_s 10

let scene what f =
  print_endline what;
  let serving = Coap.serve [ resource ] in
  List.iter Udp.close (f ());
  Event.cancel serving;
  Hashtbl.reset heard

let tokens prefix count = List.init count (fun n -> prefix ^ string_of_int n)
let notified token = List.length (List.filter (fun m -> m.code = 205) (to_ token))
let sum f = List.fold_left (fun sum token -> sum + f token) 0

let () =
  scene "silent" (fun () ->
      let socket, register = client () in
      List.iter register (tokens "s" 4);
      change_for ~seconds:200;
      Printf.printf "  %d notifications in all\n" (sum notified (tokens "s" 4));
      [ socket ]);
  scene "a round trip of a second" (fun () ->
      let socket, register = client ~after:1000 () in
      List.iter register [ "a"; "b" ];
      change_for ~seconds:20;
      let a = notified "a" and b = notified "b" in
      Printf.printf "  paced %b, fair %b, current %b\n" (a + b >= 18 && a + b <= 23) (abs (a - b) <= 1)
        (is_current "a" && is_current "b");
      [ socket ]);
  scene "a flood of silent ones" (fun () ->
      let real, register = client ~after:20 () and forged, forge = client () in
      List.iter register (tokens "r" 3);
      change_for ~seconds:1;
      register "untried";
      List.iter forge (tokens "f" 30);
      register "late";
      Timer.sleep_ms 100;
      List.iter forge (tokens "g" 30);
      change_for ~seconds:1;
      Printf.printf "  current %b\n" (List.for_all is_current ("untried" :: "late" :: tokens "r" 3));
      [ real; forged ]);
  scene "a ninth that answers" (fun () ->
      let real, register = client ~after:20 () in
      List.iter (fun token -> register token; change_for ~seconds:1) (tokens "r" 9);
      List.iter (fun token -> if not (is_current token) then show ("  " ^ token) (Some (List.hd (to_ token))))
        (tokens "r" 9);
      [ real ])

(* The simulator's network is never congested, so this takes its place. *)
let () =
  let module Observers = Riot_coap_observers in
  let refusals = ref 0 and sent = ref [] in
  let send (m : Riot_coap_message.t) : Riot_coap_message.outcome =
    if !refusals > 0 then (decr refusals; Congested) else (sent := m :: !sent; Sent)
  in
  let observers = Observers.make send and resource = Riot_coap_resource.make "/" in
  let request : Riot_coap_message.t =
    { kind = Confirmable; code = 69; id = 0; token = ""; options = []; payload = ""; peer = server;
      local = ""; multicast = false; truncated = false }
  in
  ignore (Observers.add observers resource request request);
  let change payload =
    refusals := 3;
    Observers.changed observers resource;
    while Observers.time_to_next observers < 1000 do
      Timer.sleep_ms (Observers.time_to_next observers);
      ignore (Observers.notify observers (fun _ request -> { request with payload }))
    done;
    Observers.answered observers { (List.hd !sent) with kind = Acknowledgement }
  in
  List.iter change [ "confirmable"; "not confirmable" ];
  List.iter (fun (m : Riot_coap_message.t) -> print_endline ("after congestion: " ^ m.payload)) (List.rev !sent)
