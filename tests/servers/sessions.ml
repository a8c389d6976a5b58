(* Brokers that keep to the protocol, but not to the usual course. In virtual time. *)
open Riot
open Setup

let behave = ref (fun _ _ -> ())
let connections = ref 0

let port =
  serve (fun client text ->
      if text.[0] = '\x10' then (incr connections; say client "\x20\002\000\000") else !behave client text)

let connect ?keep_alive_s ?max_message () =
  connections := 0;
  Result.get_ok (Mqtt.connect ~port ?keep_alive_s ?max_message ~client_id:"node" "::1")

let suback text code = "\x90\003" ^ String.sub text 2 2 ^ code
let message = "\x30\004\000\001tx"
let print ~topic text = Printf.printf "  %s %s\n" topic text

let () =
  Event.on_lost (Printf.printf "  %d lost\n");
  print_endline "a topic that is longer than max_message";
  let long = "\x32\x69\000\100" ^ String.make 100 't' ^ "\001\002x" in
  behave := (fun client text ->
      if text.[0] = '\x82' then say client (suback text "\001" ^ long ^ message) else if text.[0] = '\x40' then Printf.printf "  %S\n" text);
  let t = connect ~max_message:64 () and heard = ref 0 in
  ignore (Mqtt.subscribe t ~qos:1 "#" (fun ~topic:_ _ -> incr heard));
  Timer.sleep_s 5;
  Printf.printf "  %d heard on %d connection\n" !heard !connections;
  Mqtt.close t;

  print_endline "a renewal is refused for a while";
  let is_allowed = ref true in
  behave := (fun client text ->
      if text.[0] = '\x82' then begin
        say client (suback text (if !is_allowed then "\000" else "\x80"));
        if !connections = 1 then (is_allowed := false; Tcp.close client) else if !is_allowed then say client message
      end);
  let t = connect () in
  mqtt "  at first" (Mqtt.subscribe t "t" print);
  Timer.sleep_s 100;
  Printf.printf "  connected: %b, backs off: %b\n" (Mqtt.is_connected t) (!connections < 15);
  is_allowed := true;
  Timer.sleep_s 100;
  Mqtt.close t;

  print_endline "slow handlers outlast the time-out of a ping";
  behave := (fun client text ->
      if text.[0] = '\xc0' then say client "\xd0\000"
      else if text.[0] = '\x82' then say client (suback text "\000" ^ String.concat "" (List.init 10 (fun _ -> message))));
  let t = connect ~keep_alive_s:5 () and heard = ref 0 in
  let slowly ~topic:_ _ =
    (* It waits in vain, and meanwhile the others fill the inbox. *)
    if !heard = 0 then ignore (Mqtt.publish t ~qos:1 ~timeout_ms:100 ~topic:"u" "");
    incr heard;
    Timer.sleep_s 4
  in
  ignore (Mqtt.subscribe t "t" slowly);
  Timer.sleep_s 60;
  Printf.printf "  %d heard on %d connection\n" !heard !connections;
  Mqtt.close t;

  print_endline "answers lie behind more messages than the inbox holds";
  let burst = String.concat "" (List.init 100 (fun _ -> "\x30\x67\000\001t" ^ String.make 100 'x')) in
  behave := (fun client text ->
      if text.[0] = '\x82' then say client (suback text "\000" ^ burst)
      else if text.[0] = '\x32' then say client ("\x40\002" ^ String.sub text 5 2));
  let t = connect () and heard = ref 0 in
  let answer ~topic:_ _ =
    let outcome = Mqtt.publish t ~qos:1 ~timeout_ms:100 ~topic:"u" "" in
    if !heard = 0 then mqtt "  the first" outcome;
    incr heard
  in
  ignore (Mqtt.subscribe t "t" answer);
  Timer.sleep_s 20;
  Printf.printf "  %d heard on %d connection\n" !heard !connections;
  Mqtt.close t;

  print_endline "messages are acknowledged after the inbox is worked through";
  let listener = Tcp.listen () and buffer = Bytes.create 1024 in
  let t = Mqtt.start ~port:(Tcp.port listener) ~client_id:"node" "::1" in
  let client = Result.get_ok (Tcp.accept listener) in
  let is_acknowledged () =
    match Tcp.read ~timeout_ms:50 client buffer ~pos:0 ~len:1024 with
    | Ok count -> Bytes.contains (Bytes.sub buffer 0 count) '\x40'
    | Error _ -> false
  in
  let numbered n = "\x32\006\000\001t\000" ^ n ^ n in
  let handle ~topic:_ text =
    if text = "1" then ignore (Mqtt.publish t ~qos:1 ~timeout_ms:100 ~topic:"u" "");
    Printf.printf "  %s, acknowledged: %b\n" text (is_acknowledged ())
  in
  say client "\x20\002\000\000";
  ignore (Timer.after ~ms:500 (fun () -> say client ("\x90\003\000\001\001" ^ numbered "1" ^ numbered "2" ^ numbered "3")));
  ignore (Mqtt.subscribe t ~qos:1 "t" handle);
  Timer.sleep_s 1;
  Printf.printf "  acknowledged: %b\n" (is_acknowledged ());
  Mqtt.close t;
  Tcp.close client;

  print_endline "the farewell finds the socket full";
  let t = Mqtt.start ~port:(Tcp.port listener) ~client_id:"node" "::1" in
  let client = Result.get_ok (Tcp.accept listener) in
  say client "\x20\002\000\000";
  while Mqtt.publish t ~timeout_ms:500 ~topic:"t" (String.make 1000 'x') = Ok () do () done;
  Mqtt.close t;
  let rec last_two seen =
    match Tcp.read client buffer ~pos:0 ~len:1024 with
    | Ok 0 | Error _ -> seen
    | Ok count -> last_two (String.sub (seen ^ Bytes.sub_string buffer 0 count) count 2)
  in
  Printf.printf "  %S\n" (last_two "  ");
  exit 0
