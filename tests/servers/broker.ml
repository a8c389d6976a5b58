(* Against mosquitto, without TLS. *)
open Riot
open Setup

let connect ?will ?keep_alive_s client_id =
  Result.get_ok (Mqtt.connect ~port:(port "plain") ?will ?keep_alive_s ~client_id "localhost")

let heard = ref []
let listen t filter = Result.get_ok (Mqtt.subscribe t ~qos:1 filter (fun ~topic text -> heard := (filter, topic, text) :: !heard))
let send t ?retain topic text = Result.get_ok (Mqtt.publish t ~qos:1 ?retain ~topic text)

let expect count =
  until (fun () -> List.length !heard >= count);
  List.iter (fun (filter, topic, text) -> Printf.printf "  %s got %s %S\n" filter topic text) (List.sort compare !heard);
  heard := []

let () =
  let a = connect "a" and b = connect ~keep_alive_s:1 "b" in
  send a ~retain:true "kept/é" "old";
  ignore (listen b "kept/#");
  expect 1;
  let rooms = listen b "+/temperature" in
  mqtt "QoS 0" (Mqtt.publish a ~topic:"hall/temperature" "\000\r\n\xe0");
  send a "hall/upper/temperature" "unheard";
  send a "kept" "the parent";
  expect 2;
  Event.cancel rooms;
  Event.on_lost (Printf.printf "  %d lost\n");
  send a "hall/temperature" "unheard";
  send a "kept/long" (String.make 20_000 'x');
  send a "kept/short" "after a long one";
  expect 1;

  print_endline "a handler publishes";
  ignore (Mqtt.subscribe b ~qos:1 "echo" (fun ~topic:_ text -> send b "kept/echo" text));
  List.iter (send a "echo") [ "1"; "2"; "3" ];
  expect 3;

  let busy = connect "busy" and answered = ref 0 in
  let tell text = Result.get_ok (Mqtt.publish busy ~topic:"answer" text) in
  ignore (Mqtt.subscribe busy "burst" (fun ~topic:_ text -> tell text; tell text; tell text; incr answered));
  (* No other handler runs within this one, so the broker has them all before the first is answered. *)
  ignore (Timer.after ~ms:0 (fun () -> for _ = 1 to 200 do send a "burst" (String.make 100 'x') done));
  until (fun () -> !answered + Event.lost () > 200);
  Printf.printf "  %d of a burst answered\n" !answered;
  Mqtt.close busy;

  print_endline "a namesake takes over, which publishes the will, and the client comes back";
  let c = connect ~will:{ topic = "kept/will"; message = "gone"; qos = 1; retain = false } "c" in
  ignore (listen c "back");
  Mqtt.close (connect "c");
  expect 1;
  send c "back" "subscribed again";
  expect 1;
  Mqtt.close c;
  send a "kept/last" "no will after close";
  expect 1;

  List.iter (fun topic -> mqtt (String.escaped topic) (Mqtt.publish a ~topic "")) [ ""; "a/#"; "a+"; "a\000b"; "\xc0\x80"; "\xed\xa0\x80" ];
  mqtt "long topic" (Mqtt.publish a ~topic:(String.make 65_536 'a') "");
  List.iter (fun filter -> mqtt filter (Mqtt.subscribe a filter (fun ~topic:_ _ -> ()))) [ "#/a"; "a+"; "a/#b" ];
  let login password = Result.map Mqtt.close (Mqtt.connect ~port:(port "login") ~login:("ann", password) ~client_id:"d" "::1") in
  mqtt "right password" (login "secret");
  mqtt "wrong password" (login "guess");
  List.iter Mqtt.close [ a; b ];
  Check.refused (fun () -> Mqtt.publish a ~topic:"late" "")
