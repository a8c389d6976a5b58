(* Against mosquitto, with a listener for each certificate. *)
open Riot
open Setup

let attempt ?(host = "localhost") ?note tls listener =
  let talk t =
    let text = String.init 3000 (fun i -> Char.chr (i land 255)) and heard = ref "" in
    let sent = Result.bind (Mqtt.subscribe t "t" (fun ~topic:_ text -> heard := text)) (fun _ -> Mqtt.publish t ~qos:1 ~topic:"t" text) in
    if sent = Ok () then until (fun () -> !heard = text);
    Mqtt.close t;
    sent
  in
  Result.bind (Mqtt.connect ~tls ~port:(port listener) ~timeout_ms:60_000 ~client_id:"node" host) talk
  |> mqtt (listener ^ Option.fold note ~none:"" ~some:(( ^ ) ", "))

let () =
  let ca = Tls.trust (file "ca.pem") in
  print_endline "without the time";
  List.iter (attempt ca) [ "good"; "expired"; "brief"; "future" ];
  print_endline "in 2030";
  Clock.set_ms 1_900_000_000_000L;
  List.iter (attempt ca)
    [ "good"; "expired"; "brief"; "future"; "chained"; "elsewhere"; "foreign"; "forged"; "client"; "ed25519"; "rsa" ];
  attempt ca "good" ~host:"127.0.0.1" ~note:"by its address";
  attempt ca "good" ~host:"::1" ~note:"by another address";
  let windows text = "\xef\xbb\xbf" ^ String.concat "\r\n" (String.split_on_char '\n' text) in
  attempt (Tls.trust (windows (file "rsa-ca.pem" ^ file "ca.pem"))) "rsa" ~note:"with two authorities";
  List.iter (attempt (Tls.trust_p256 (file "ca.pem")) ~note:"with P-256 alone") [ "good"; "chained"; "foreign" ];
  let known name = Tls.with_certificate ~certificate:(file (name ^ ".pem")) ~key:(file (name ^ ".key")) ca in
  attempt (known "client") "mutual" ~note:"with a certificate";
  let refused tls listener = Result.is_error (Mqtt.connect ~tls ~port:(port listener) ~client_id:"node" "localhost") in
  (* A server that hangs up on unread bytes may reset the connection before its alert is read. *)
  Printf.printf "refused without one, or with a stranger's: %b %b\n" (refused ca "mutual") (refused (known "foreign") "mutual");
  attempt (Tls.psk ~identity:"node" ~key:"0123456789abcdef") "psk";
  Printf.printf "refused with another key: %b\n" (refused (Tls.psk ~identity:"node" ~key:"0123456789abcdeX") "psk");
  attempt (Tls.psk ~identity:"node" ~key:"0123456789abcdef") "good" ~note:"which lacks the key";
  Check.refused (fun () -> Tls.trust (file "ca.key"));
  Check.refused (fun () -> Tls.psk ~identity:"node" ~key:"short");
  Check.refused (fun () -> Tls.with_certificate ~certificate:(file "client.pem") ~key:(file "good.key") ca);
  let streams = List.init 4 (fun _ -> Tls.connect ca "localhost" ~port:(port "good")) in
  List.iter (show "stream" Tls.string_of_error) (List.sort (fun a b -> compare (Result.is_error a) (Result.is_error b)) streams);
  let stream = List.hd (List.filter_map Result.to_option streams) and buffer = Bytes.create 9 in
  Result.get_ok (Tls.write stream "\x10\x0d\000\004MQTT\004\002\000\060\000\001s");
  let count = Result.get_ok (Tls.read stream buffer ~pos:0 ~len:9) in
  Printf.printf "%S\n" (Bytes.sub_string buffer 0 count)
