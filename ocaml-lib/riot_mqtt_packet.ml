(* Text *)

let is_text text =
  let length = String.length text in
  (* [code] lacks so many more bytes, and must come to [least] or it had a shorter form. *)
  let rec scan at ~code ~lacks ~least =
    if lacks > 0 then
      at < length
      && Char.code text.[at] land 0xc0 = 0x80
      && scan (at + 1) ~code:((code lsl 6) lor (Char.code text.[at] land 0x3f)) ~lacks:(lacks - 1) ~least
    else if
      code < least || code = 0x7f || code > 0x10ffff || code land 0xfffe = 0xfffe
      || (code >= 0xd800 && code <= 0xdfff) || (code >= 0xfdd0 && code <= 0xfdef)
    then false
    else if at = length then true
    else
      let byte = Char.code text.[at] and at = at + 1 in
      if byte < 0x80 then scan at ~code:byte ~lacks:0 ~least:0x20
      else if byte < 0xc0 then false
      else if byte < 0xe0 then scan at ~code:(byte - 0xc0) ~lacks:1 ~least:0xa0
      else if byte < 0xf0 then scan at ~code:(byte - 0xe0) ~lacks:2 ~least:0x800
      else scan at ~code:(byte - 0xf0) ~lacks:3 ~least:0x10000
  in
  length <= 0xffff && scan 0 ~code:0 ~lacks:0 ~least:0

let is_plain text = not (String.contains text '+' || String.contains text '#')
let is_topic text = text <> "" && is_text text && is_plain text
let levels = String.split_on_char '/'

let is_filter text =
  let rec are_sound = function
    | [] | [ "#" ] -> true
    | level :: rest -> (level = "+" || is_plain level) && are_sound rest
  in
  text <> "" && is_text text && are_sound (levels text)

let matches ~filter topic =
  let length = String.length topic in
  (* [at] is the start of the topic's next level, and is beyond its end once there is none. *)
  let rec from at = function
    | [] -> at > length
    | "#" :: _ -> true
    | level :: rest ->
      at <= length
      &&
      let stop = Option.value (String.index_from_opt topic at '/') ~default:length in
      (level = "+" || level = String.sub topic at (stop - at)) && from (stop + 1) rest
  in
  (* A wildcard at the start does not reach the broker's own topics. *)
  topic <> "" && (topic.[0] <> '$' || filter.[0] = '$') && from 0 (levels filter)

(* To the broker *)

type will = { topic : string; message : string; qos : int; retain : bool }

let byte n = String.make 1 (Char.unsafe_chr (n land 0xff))
let pair n = byte (n lsr 8) ^ byte n
let counted text = pair (String.length text) ^ text
let rec varying n = if n < 0x80 then byte n else byte (n lor 0x80) ^ varying (n lsr 7)
let packet first body = byte first ^ varying (String.length body) ^ body

let connect ~client_id ~keep_alive_s ?login ?will () =
  let clean_session = 2 in
  let will_flags, will =
    match will with
    | None -> (0, "")
    | Some { topic; message; qos; retain } ->
      (4 lor (qos lsl 3) lor (if retain then 0x20 else 0), counted topic ^ counted message)
  in
  let login_flags, login =
    match login with
    | None -> (0, "")
    | Some (name, "") -> (0x80, counted name)
    | Some (name, password) -> (0xc0, counted name ^ counted password)
  in
  let flags = byte (clean_session lor will_flags lor login_flags) in
  packet 0x10 ("\000\004MQTT\004" ^ flags ^ pair keep_alive_s ^ counted client_id ^ will ^ login)

let publish ~id ~retain ~topic payload =
  let first = if retain then 0x31 else 0x30 in
  if id = 0 then packet first (counted topic ^ payload)
  else packet (first lor 2) (counted topic ^ pair id ^ payload)

let subscribe ~id ~qos filter = packet 0x82 (pair id ^ counted filter ^ byte qos)
let unsubscribe ~id filter = packet 0xa2 (pair id ^ counted filter)
let acknowledge id = packet 0x40 (pair id)
let ping = "\xc0\000"
let disconnect = "\xe0\000"

(* From the broker *)

type t =
  | Connected of int
  | Message of { id : int; content : (string * string) option }
  | Answer of { id : int; is_granted : bool }

type reader = {
  limit : int;
  scrap : bytes;  (* For the header, and for what is skipped. *)
  mutable seen : int;  (* Bytes of the header. *)
  mutable first : int;
  mutable length : int;
  mutable body : bytes option;  (* Once the header is whole. *)
  mutable got : int;
}

let reader ~limit = { limit; scrap = Bytes.create 64; seen = 0; first = 0; length = 0; body = None; got = 0 }
let malformed () = raise (Riot_link.Broken `Malformed)
let is_message first = first land 0xfc = 0x30 || first land 0xfe = 0x3a

let decode first body ~length =
  let kept = Bytes.length body in
  let pair at = if at + 2 > kept then malformed () else Bytes.get_uint16_be body at in
  let id at = match pair at with 0 -> malformed () | id -> id in
  match (first, length) with
  | 0x20, 2 when pair 0 < 0x200 -> Connected (pair 0 land 0xff)
  | (0x40 | 0xb0), 2 -> Answer { id = id 0; is_granted = true }
  | 0x90, 3 -> Answer { id = id 0; is_granted = Bytes.get body 2 < '\x80' }
  | 0xd0, 0 -> Answer { id = 0; is_granted = true }
  | _ when is_message first ->
    let size = pair 0 and has_id = first land 2 <> 0 in
    let start = 2 + size + if has_id then 2 else 0 in
    if start > length then malformed ();
    let id = if has_id then id (if length > kept then 2 else 2 + size) else 0 in
    if length > kept then Message { id; content = None }
    else Message { id; content = Some (Bytes.sub_string body 2 size, Bytes.sub_string body start (length - start)) }
  | _ -> malformed ()

let note_header r byte =
  if r.seen = 0 then r.first <- byte
  else begin
    r.length <- r.length lor ((byte land 0x7f) lsl (7 * (r.seen - 1)));
    if (r.length > 3 && not (is_message r.first)) || (byte >= 0x80 && r.seen = 4) then malformed ();
    if byte < 0x80 then r.body <- Some (Bytes.create (if r.length > r.limit then 4 else r.length))
  end;
  r.seen <- r.seen + 1

(* Of a message that is too long, [body] gets the topic's size and the two bytes after the topic. *)
let skip r body input =
  let left = r.length - r.got in
  for i = 0 to input r.scrap 0 (if left < Bytes.length r.scrap then left else Bytes.length r.scrap) - 1 do
    let place = if r.got < 2 then r.got else r.got - Bytes.get_uint16_be body 0 in
    if r.got < 2 || place = 2 || place = 3 then Bytes.set body place (Bytes.get r.scrap i);
    r.got <- r.got + 1
  done

let read r input =
  (match r.body with
  | None -> if input r.scrap 0 1 > 0 then note_header r (Bytes.get_uint8 r.scrap 0)
  | Some body when r.length > r.limit -> skip r body input
  | Some body -> r.got <- r.got + input body r.got (r.length - r.got));
  match r.body with
  | Some body when r.got = r.length ->
    let length = r.length in
    r.seen <- 0;
    r.length <- 0;
    r.got <- 0;
    r.body <- None;
    Some (decode r.first body ~length)
  | _ -> None
