(* Peers that are silent, slow, oversized, malformed or gone, in virtual time and a small arena. *)
open Riot
open Setup

let behave = ref (fun _ _ -> ())
let port = serve (fun client text -> !behave client text)
let silent _ _ = ()
let says text client _ = say client text
let leaves text client _ = say client text; Tcp.close client
let goes_on ~ms first text client _ = say client first; repeat client ~ms text
let each run = List.iter (fun (what, peer) -> behave := peer; timed what run)
let text describe = function Ok () -> "ok" | Error error -> describe error
let accepted = "\x20\002\000\000"
let accepts peer client text = if text.[0] = '\x10' then say client accepted else peer client text

let publish ?tls () =
  Result.bind (Mqtt.connect ?tls ~port ~timeout_ms:1000 ~client_id:"node" "::1") (fun t ->
      let outcome = Mqtt.publish t ~qos:1 ~topic:"t" "text" in
      Mqtt.close t;
      outcome)
  |> text Mqtt.string_of_error

let () =
  print_endline "MQTT";
  Event.on_lost ignore;
  each publish
    [ ("silent", silent); ("gone", leaves "\x20\002"); ("not MQTT", says "HTTP/1.1 400\r\n");
      ("out of service", says "\x20\002\000\003"); ("endless length", says "\x30\xff\xff\xff\xff\xff");
      ("no acknowledgement", accepts silent); ("another's acknowledgement", accepts (says "\x40\002\000\009"));
      ("acknowledged and gone", accepts (leaves "\x40\002\000\001"));
      ("slow", accepts (goes_on ~ms:100 "\x30\x7f" "a"));
      ("256 MB", accepts (goes_on ~ms:1 "\x30\xff\xff\xff\x7f\000\001t" (String.make 500 'x')));
      ("flood", accepts (fun client text -> if text.[0] = '\x32' then repeat client ~ms:2 "\x32\005\000\001t\000\007")) ];
  print_endline "TLS";
  each (publish ~tls:(Tls.psk ~identity:"node" ~key:"0123456789abcdef"))
    [ ("silent", silent); ("gone", leaves "\x16\003\003\000"); ("not TLS", says accepted);
      ("alert", says "\x15\003\003\000\002\002\x28"); ("oversized", says "\x16\003\003\xff\xff");
      ("slow", goes_on ~ms:100 "\x16\003\003\x10\000" "a") ];
  print_endline "HTTP";
  let site = "http://[::1]:" ^ string_of_int port and ok = "HTTP/1.1 200 OK\r\n" in
  let chunked = ok ^ "Transfer-Encoding: chunked\r\n\r\n" in
  let get ?headers url () =
    match Http.get ?headers ~timeout_ms:1000 ~max_body:2000 url with
    | Ok { body; _ } -> String.escaped body
    | Error error -> Http.string_of_error error
  in
  each (get site)
    [ ("silent", silent); ("not HTTP", says "SSH-2.0\r\n"); ("slow", goes_on ~ms:100 ok "a");
      ("endless headers", goes_on ~ms:1 ok "A: bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\r\n");
      ("endless 100s", goes_on ~ms:1 "" "HTTP/1.1 100 Continue\r\n\r\n");
      ("endless body", goes_on ~ms:1 (ok ^ "\r\n") "0123456789"); ("to the end", leaves (ok ^ "\r\nall"));
      ("cut short", leaves (ok ^ "Content-Length: 9\r\n\r\nhalf")); ("cut between chunks", leaves (chunked ^ "1\r\na\r\n"));
      ("chunks", says (chunked ^ "A;x=y\r\n0123456789\r\n1\r\n!\r\n0\r\nA: b\r\n\r\n"));
      ("huge chunk", says (chunked ^ "ffffffffff\r\n")); ("negative", says (ok ^ "Content-Length: -1\r\n\r\n"));
      ("huge length", says (ok ^ "Content-Length: 4294967297\r\n\r\na"));
      ("folded", says (ok ^ "Content-Length:\r\n\t2\r\n\r\nab")); ("no content", says "HTTP/1.1 204\r\nContent-Length: 9\r\n\r\n");
      ("two lengths", says (ok ^ "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab")) ];
  behave := (fun client text -> print_endline (List.hd (String.split_on_char '\r' text)); leaves (ok ^ "\r\n") client text);
  List.iter (fun url -> timed "URL" (get url))
    [ site ^ "/a b"; site ^ "/\r\nA: b"; "http://ann@[::1]"; "http://[::1]:65536"; "http://[::1]:0x50"; "https://[::1]"; "::1";
      site ^ "?q=" ^ Http.escape "a b\r\n#" ^ "#fragment" ];
  List.iter (fun header -> timed "header" (get ~headers:[ header ] site))
    [ ("A", "b\r\nC: d"); ("A: b\n", "c"); ("", "a"); ("content-LENGTH", "0") ];
  print_endline "SNTP";
  let socket = Udp.bind () and reply = ref (fun _ -> "") in
  ignore (Udp.on_receive socket (fun sender question -> ignore (Udp.send socket sender (!reply (String.sub question 40 8)))));
  let in_2040 = "\x07\x54\xfd\000\x80\000\000\000" in
  let message start nonce = start ^ String.make 22 '\000' ^ nonce ^ in_2040 ^ in_2040 in
  List.iter
    (fun (what, peer) ->
      reply := peer;
      timed what (fun () -> text Clock.string_of_error (Clock.sync ~port:(Udp.port socket) ~timeout_ms:1000 "::1")))
    [ ("short", Fun.id); ("another's answer", fun _ -> message "\x24\001" "12345678");
      ("kiss of death", message "\x24\000"); ("alarm", message "\xe4\001"); ("after 2036", message "\x24\001") ];
  Printf.printf "%.0f\n" (Option.get (Clock.now ()));

  print_endline "a client pings, and backs off while timers keep their time";
  let times = ref [] and start = Timer.now_ms () and ticks = ref 0 in
  let note () = times := Int64.(to_int (sub (Timer.now_ms ()) start)) :: !times in
  behave := accepts (fun client _ -> note (); say client "\xd0\000");
  let t = Mqtt.start ~port ~keep_alive_s:100 ~client_id:"node" "::1" in
  ignore (Timer.every ~ms:100 (fun () -> incr ticks));
  Timer.sleep_s 350;
  List.iter (fun ms -> Printf.printf "ping at %d s\n" (ms / 1000)) (List.rev !times);
  times := [];
  behave := (fun client text -> if text.[0] = '\x10' then (note (); Tcp.close client));
  Timer.sleep_s 650;
  let attempts = List.length !times in
  Printf.printf "%b %b %b\n" (Mqtt.is_connected t) (attempts >= 15 && attempts <= 27) (!ticks >= 9999);
  behave := accepts (fun client text -> say client ("\x40\002" ^ String.sub text 5 2));
  mqtt "back" (Mqtt.publish t ~qos:1 ~timeout_ms:61_000 ~topic:"t" "");
  exit 0
