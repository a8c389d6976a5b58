module Errand = Riot_errand
module Link = Riot_link
module Message = Riot_http_message

type error = [ Link.error | `Bad_url | `Bad_header | `Too_large | `Status of int ]
type response = { status : int; headers : (string * string) list; body : string }

let string_of_error = function
  | #Link.error as error -> Link.string_of_error error
  | `Bad_url -> "not a valid URL, or its scheme does not suit tls"
  | `Bad_header -> "not a valid header"
  | `Too_large -> "the response is too large"
  | `Status status -> "status " ^ string_of_int status

let short_ms = 30_000
let long_ms = 600_000

(* [write] gets the request's head and a way to send. [read] gets the response after its head. *)
let exchange verb ?tls ?(headers = []) ~timeout_ms ~framing ~write text read =
  let due = Errand.due_in timeout_ms in
  let talk head (link : Link.t) =
    (* A peer that never pauses must not keep handlers from running, or outlast the time-out. *)
    let breathe () =
      if not (Riot_loop.in_handler ()) then Riot_loop.sleep_ms 0;
      if Errand.left due <= 0 then raise (Link.Broken `Timeout)
    in
    write head (fun text -> breathe (); Link.send link ~due text);
    let reader = Message.reader (fun buffer pos len -> breathe (); Link.receive link ~due buffer pos len) in
    read reader (Message.head reader)
  in
  try
    let url = Message.url text in
    if url.is_secure <> Option.is_some tls then raise (Message.Refused `Bad_url);
    let talk = talk (Message.request verb url headers ~framing) in
    match Link.dial Errand.await ?tls:(Option.map Riot_tls.layer tls) ~due url.host ~port:url.port with
    | Ok link -> Riot_handle.protect ~finally:(fun (link : Link.t) -> link.close ()) link talk
    | Error error -> raise (Link.Broken error)
  with
  | Link.Broken (#Link.error as error) -> Error error
  | Message.Refused ((`Bad_url | `Bad_header | `Too_large) as error) -> Error error

let whole ?(max_body = 8192) reader ((status, headers) as head) =
  let body = Buffer.create 64 in
  Message.body reader head (fun piece ->
      if String.length piece > max_body - Buffer.length body then raise (Message.Refused `Too_large);
      Buffer.add_string body piece;
      true);
  Ok { status; headers; body = Buffer.contents body }

let head_only head send = send head

let get ?tls ?headers ?(timeout_ms = short_ms) ?max_body url =
  exchange "GET" ?tls ?headers ~timeout_ms ~framing:"" ~write:head_only url (whole ?max_body)

let post ?tls ?headers ?(timeout_ms = short_ms) ?max_body url body =
  let framing = "Content-Length: " ^ string_of_int (String.length body) ^ "\r\n" in
  let write head send = send head; send body in
  exchange "POST" ?tls ?headers ~timeout_ms ~framing ~write url (whole ?max_body)

let post_pieces ?tls ?headers ?(timeout_ms = long_ms) ?max_body url next =
  let rec pieces send =
    match next () with
    | None -> send (Message.chunk "")
    | Some piece ->
      (* An empty chunk would end the body. *)
      send (if piece = "" then "" else Message.chunk piece);
      pieces send
  in
  let write head send = send head; pieces send in
  exchange "POST" ?tls ?headers ~timeout_ms ~framing:"Transfer-Encoding: chunked\r\n" ~write url (whole ?max_body)

let fetch ?tls ?headers ?(timeout_ms = long_ms) url f =
  exchange "GET" ?tls ?headers ~timeout_ms ~framing:"" ~write:head_only url @@ fun reader head ->
  let outcome = ref (Ok ()) in
  if fst head <> 200 then outcome := Error (`Status (fst head))
  else Message.body reader head (fun piece -> outcome := f piece; Result.is_ok !outcome);
  !outcome

let escape text =
  let escaped = Buffer.create (String.length text) in
  let add_digit n = Buffer.add_char escaped "0123456789ABCDEF".[n land 15] in
  String.iter
    (function
      | ('a' .. 'z' | 'A' .. 'Z' | '0' .. '9' | '-' | '.' | '_' | '~') as char -> Buffer.add_char escaped char
      | char -> Buffer.add_char escaped '%'; add_digit (Char.code char lsr 4); add_digit (Char.code char))
    text;
  Buffer.contents escaped
