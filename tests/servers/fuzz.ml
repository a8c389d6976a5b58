(* Each parser gets sound input with random damage, in pieces of random sizes. It may refuse that,
   but must not raise anything else, and how the input is cut must make no difference. *)
module Http = Riot_http_message
module Packet = Riot_mqtt_packet

let rounds = 3000
let pick list = List.nth list (Random.int (List.length list))

let rec damage text =
  let length = String.length text in
  let at = Random.int (length + 1) in
  let rest = min length (at + Random.int 3) in
  let byte () = if Random.bool () then Char.chr (Random.int 256) else "\000\001\x7f\x80\xff\r\n:0f/#+[]% ".[Random.int 17] in
  let text = String.sub text 0 at ^ String.init (Random.int 3) (fun _ -> byte ()) ^ String.sub text rest (length - rest) in
  if Random.bool () then damage text else text

let source text ~most =
  let at = ref 0 in
  fun buffer pos len ->
    let count = min (min len (1 + Random.int most)) (String.length text - !at) in
    if count = 0 then raise (Riot_link.Broken `Closed);
    Bytes.blit_string text !at buffer pos count;
    at := !at + count;
    count

let fuzz name seeds accepts =
  let accepted = ref 0 in
  List.iter (fun seed -> assert (accepts seed)) seeds;
  for _ = 1 to rounds do
    if accepts (damage (pick seeds)) then incr accepted
  done;
  Printf.printf "%s: some accepted %b, some refused %b\n" name (!accepted > 30) (!accepted < rounds - 30)

let either_way parse text =
  let whole = parse (source text ~most:10_000) in
  assert (whole = parse (source text ~most:3));
  snd whole

let packets input =
  let reader = Packet.reader ~limit:64 and found = ref [] in
  try while true do Option.iter (fun packet -> found := packet :: !found) (Packet.read reader input) done; assert false
  with Riot_link.Broken error -> (!found, error = `Closed)

let response input =
  let reader = Http.reader input and body = Buffer.create 16 in
  match
    let head = Http.head reader in
    Http.body reader head (fun piece -> Buffer.add_string body piece; true);
    head
  with
  | head -> (Some (head, Buffer.contents body), true)
  | exception (Riot_link.Broken _ | Http.Refused _) -> (None, false)

(* Whatever is accepted makes a request of exactly the lines that were meant. *)
let request url headers =
  match Http.request "GET" (Http.url url) headers ~framing:"" with
  | head ->
    let lines = String.split_on_char '\n' head in
    assert (List.length lines = 5 + List.length headers && List.length (String.split_on_char '\r' head) = List.length lines);
    assert (List.length (String.split_on_char ' ' (List.hd lines)) = 3);
    true
  | exception Http.Refused _ -> false

let topic text =
  let is_topic = Packet.is_topic text in
  if Packet.is_filter text then ignore (Packet.matches ~filter:text (damage text));
  if is_topic then begin
    assert (Packet.matches ~filter:text text && Packet.matches ~filter:(text ^ "/#") text);
    let sent = Packet.publish ~id:7 ~retain:false ~topic:text "x" in
    assert (fst (packets (source sent ~most:5)) = [ Message { id = 7; content = Some (text, "x") } ])
  end;
  is_topic

let queue text =
  let channel = open_out_bin "fuzzed.queue" in
  output_string channel text;
  close_out channel;
  match Riot.Store.Queue.open_ "fuzzed" with
  | exception Failure _ -> false
  | queue ->
    let is_sound = try Riot.Store.Queue.(for _ = 1 to 3 do drop queue done; true) with Failure _ | Sys_error _ -> false in
    Riot.Store.Queue.close queue;
    is_sound

let () =
  Random.init 1;
  fuzz "MQTT"
    [ "\x20\002\000\000\x90\003\000\001\001\xd0\000\x40\002\000\002"; "\x33\x08\000\001t\000\007abc\x30\003\000\001t";
      Packet.publish ~id:1 ~retain:true ~topic:"long" (String.make 130 'x') ^ "\xb0\002\000\003" ]
    (either_way packets);
  fuzz "HTTP"
    [ "HTTP/1.1 100 C\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nabc"; "HTTP/1.0 404 No\nA: b\n\nrest";
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2;a\r\nab\r\nB\r\n0123456789a\r\n0\r\n\r\n" ]
    (either_way response);
  fuzz "URL" [ "http://host.test:8080/a?b#c"; "https://[fe80::1%255]:1/"; "HTTP://a?b" ] (fun url -> request url []);
  fuzz "header" [ "Name" ] (fun text -> request "http://a" [ (text, damage "") ] || request "http://a" [ (text, text) ]);
  fuzz "topic" [ "a/b/c"; "é/€/😀"; "$SYS//x" ] topic;
  fuzz "SNTP" [ "\x24\002" ^ String.make 22 '\000' ^ "12345678" ^ String.make 16 '\xee' ] (fun text ->
      match Riot_sntp.answer ~nonce:"12345678" ~round_trip_ms:10 text with Time ms -> assert (ms >= 0L); true | _ -> false);
  fuzz "queue" [ "ORQ\001" ^ String.make 8 '\000' ^ "\002\000\000\000\009\000\000\000\001\000a\002\000bc" ] queue
