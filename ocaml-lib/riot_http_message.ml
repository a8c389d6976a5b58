module Text = Riot_text

exception Refused of [ `Bad_url | `Bad_header | `Too_large ]

let malformed () = raise (Riot_link.Broken `Malformed)
let after text at = String.sub text at (String.length text - at)

let cut text separator =
  match String.index_opt text separator with
  | Some at -> (String.sub text 0 at, Some (after text (at + 1)))
  | None -> (text, None)

(* Only digits, unlike [int_of_string]. It is negative for anything else, or for more than fits. *)
let number ~base text =
  let add total char =
    let digit =
      match Char.lowercase_ascii char with
      | '0' .. '9' -> Char.code char - 48
      | 'a' .. 'f' as letter -> Char.code letter - 87
      | _ -> base
    in
    if total < 0 || digit >= base || total > (max_int - digit) / base then -1 else (total * base) + digit
  in
  if text = "" then -1 else Text.fold_left add 0 text

(* Requests *)

type url = { is_secure : bool; authority : string; host : string; port : int; target : string }

let url text =
  let require holds = if not holds then raise (Refused `Bad_url) in
  require (Text.for_all (fun char -> char > ' ' && char < '\127') text);
  let has prefix = Text.starts_with ~prefix (String.lowercase_ascii text) in
  let is_secure = has "https://" in
  require (is_secure || has "http://");
  let rest = after (fst (cut text '#')) (if is_secure then 8 else 7) in
  let authority = fst (cut (fst (cut rest '/')) '?') in
  let host, port =
    match cut authority ']' with
    | address, Some port ->
      require (Text.starts_with ~prefix:"[" address && String.contains address ':');
      let before, port = cut port ':' in
      require (before = "");
      (after address 1, port)
    | _, None -> cut authority ':'
  in
  let port = match port with Some digits -> number ~base:10 digits | None -> if is_secure then 443 else 80 in
  (* In brackets, [%25] comes before an interface. *)
  let host =
    match cut host '%' with
    | address, Some zone when Text.starts_with ~prefix:"25" zone -> address ^ "%" ^ after zone 2
    | _, zone -> require (zone = None); host
  in
  require (host <> "" && port >= 1 && port <= 0xffff && not (String.contains authority '@'));
  let target = after rest (String.length authority) in
  (* The interface means nothing to the server. *)
  let authority =
    match (cut authority '%', cut authority ']') with
    | (address, Some _), (_, Some port) -> address ^ "]" ^ port
    | _ -> authority
  in
  { is_secure; authority; host; port; target = (if Text.starts_with ~prefix:"/" target then target else "/" ^ target) }

let is_token name =
  name <> "" && Text.for_all (fun char -> char > ' ' && char < '\127' && not (String.contains "\"(),/:;<=>?@[\\]{}" char)) name

let is_value = Text.for_all (fun char -> char = '\t' || (char >= ' ' && char <> '\127'))

let request verb url headers ~framing =
  let line (name, value) =
    match String.lowercase_ascii name with
    | "host" | "connection" | "content-length" | "transfer-encoding" -> raise (Refused `Bad_header)
    | _ when is_token name && is_value value -> name ^ ": " ^ value ^ "\r\n"
    | _ -> raise (Refused `Bad_header)
  in
  String.concat ""
    ([ verb; " "; url.target; " HTTP/1.1\r\nHost: "; url.authority; "\r\nConnection: close\r\n"; framing ]
    @ List.map line headers @ [ "\r\n" ])

let rec hexadecimal n = (if n < 16 then "" else hexadecimal (n / 16)) ^ String.sub "0123456789abcdef" (n land 15) 1
let chunk text = hexadecimal (String.length text) ^ "\r\n" ^ text ^ "\r\n"

(* Responses *)

type reader = {
  input : bytes -> int -> int -> int;
  buffer : bytes;
  mutable first : int;
  mutable last : int;
  mutable allowance : int;  (* How many more bytes of lines may come. *)
}

let longest_head = 4096
let reader input = { input; buffer = Bytes.create 512; first = 0; last = 0; allowance = longest_head }

let fill r =
  if r.first = r.last then begin
    r.last <- r.input r.buffer 0 (Bytes.length r.buffer);
    r.first <- 0
  end

let line r =
  let text = Buffer.create 64 in
  let rec go () =
    if r.allowance = 0 then raise (Refused `Too_large);
    fill r;
    let char = Bytes.get r.buffer r.first in
    r.first <- r.first + 1;
    r.allowance <- r.allowance - 1;
    if char <> '\n' then (Buffer.add_char text char; go ())
  in
  go ();
  let length = Buffer.length text in
  let line = Buffer.sub text 0 (if length > 0 && Buffer.nth text (length - 1) = '\r' then length - 1 else length) in
  if is_value line then line else malformed ()

let rec fields r found =
  let text = line r in
  match (cut text ':', found) with
  | ("", None), _ -> List.rev found
  | _, (name, value) :: earlier when text.[0] = ' ' || text.[0] = '\t' ->
    fields r ((name, String.trim (value ^ " " ^ String.trim text)) :: earlier)
  | (name, Some value), _ when is_token name -> fields r ((String.lowercase_ascii name, String.trim value) :: found)
  | _ -> malformed ()

let rec head r =
  match String.split_on_char ' ' (line r) with
  | ("HTTP/1.0" | "HTTP/1.1") :: code :: _ when String.length code = 3 && number ~base:10 code >= 100 ->
    let status = number ~base:10 code and headers = fields r [] in
    if status < 200 then head r else (status, headers)
  | _ -> malformed ()

let piece r ~most =
  fill r;
  let count = if r.last - r.first < most then r.last - r.first else most in
  r.first <- r.first + count;
  Bytes.sub_string r.buffer (r.first - count) count

let rec counted r length f =
  if length < 0 then malformed ();
  length = 0
  ||
  let text = piece r ~most:length in
  f text && counted r (length - String.length text) f

let rec chunked r f =
  r.allowance <- longest_head;
  match number ~base:16 (String.trim (fst (cut (line r) ';'))) with
  | 0 -> ignore (fields r [])
  | length -> if counted r length f then if line r = "" then chunked r f else malformed ()

let rec until_closed r f =
  match piece r ~most:max_int with
  | text -> if f text then until_closed r f
  | exception Riot_link.Broken `Closed -> ()

let body r (status, headers) f =
  let values name = List.filter_map (fun (key, value) -> if key = name then Some value else None) headers in
  match (values "transfer-encoding", values "content-length") with
  | _ when status = 204 || status = 304 -> ()
  | [], [] -> until_closed r f
  | [], length :: others when List.for_all (String.equal length) others ->
    if length <> "" && number ~base:10 length < 0 && Text.for_all (fun c -> c >= '0' && c <= '9') length then
      raise (Refused `Too_large);
    ignore (counted r (number ~base:10 length) f)
  | [ coding ], [] when String.lowercase_ascii coding = "chunked" -> chunked r f
  | _ -> malformed ()
