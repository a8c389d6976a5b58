(* The other end of a CoAP conversation, played by hand on a UDP socket. *)

open Riot

(* Where the node's own server listens. *)
let port = read_int ()
let server = { Ipv6.address = Ipv6.loopback; port }

type message = {
  kind : string;
  code : int;
  id : int;
  token : string;
  options : (int * string) list;
  payload : string;
}

let kinds = [| "CON"; "NON"; "ACK"; "RST" |]
let last_id = ref 0
let byte n = String.make 1 (Char.chr n)

let message ?(kind = "CON") ?id ?(token = "t") ?(payload = "") code options =
  incr last_id;
  { kind; code; id = Option.value id ~default:!last_id; token; options; payload }

let encode m =
  let nibble n = if n < 13 then (n, "") else (13, byte (n - 13)) in
  let option (last, out) (number, value) =
    let (delta, d), (length, l) = (nibble (number - last), nibble (String.length value)) in
    (number, out ^ byte ((delta * 16) + length) ^ d ^ l ^ value)
  in
  let kind = List.assoc m.kind (List.mapi (fun n kind -> (kind, n)) (Array.to_list kinds)) in
  String.concat ""
    [ byte (0x40 + (kind * 16) + String.length m.token); byte ((m.code / 100 * 32) + (m.code mod 100));
      byte (m.id / 256); byte (m.id mod 256); m.token;
      snd (List.fold_left option (0, "") m.options);
      (if m.payload = "" then "" else "\xff" ^ m.payload) ]

let decode s =
  let at i = Char.code s.[i] in
  let nibble n i =
    if n = 14 then ((at i * 256) + at (i + 1) + 269, i + 2) else if n = 13 then (at i + 13, i + 1) else (n, i)
  in
  let rec rest last i =
    if i = String.length s then ([], "")
    else if at i = 255 then ([], String.sub s (i + 1) (String.length s - i - 1))
    else
      let delta, next = nibble (at i / 16) (i + 1) in
      let length, next = nibble (at i mod 16) next in
      let options, payload = rest (last + delta) (next + length) in
      ((last + delta, String.sub s next length) :: options, payload)
  in
  let options, payload = rest 0 (4 + (at 0 mod 16)) in
  { kind = kinds.(at 0 / 16 mod 4); code = (at 1 / 32 * 100) + (at 1 mod 32);
    id = (at 2 * 256) + at 3; token = String.sub s 4 (at 0 mod 16); options; payload }

let number value = Seq.fold_left (fun n c -> (n * 256) + Char.code c) 0 (String.to_seq value)

let describe m =
  let option = function
    | 4, _ -> " etag"
    | (11 | 15), text -> " /" ^ text
    | ((23 | 27) as option), value ->
      let n = number value in
      Printf.sprintf " block%d=%d/%d%s" (if option = 23 then 2 else 1) (n / 16) (16 lsl (n land 7))
        (if n land 8 > 0 then "+" else "")
    | 6, value -> Printf.sprintf " observe=%d" (number value)
    | option, value -> Printf.sprintf " %d=%d" option (number value)
  in
  Printf.sprintf "%s %d.%02d%s %S" m.kind (m.code / 100) (m.code mod 100)
    (String.concat "" (List.map option m.options)) m.payload

(* The value of a block option, for blocks of 16 bytes. *)
let block ?(more = false) n = byte ((n * 16) + if more then 8 else 0)

let socket = Udp.bind ()
let send_bytes ?(to_ = server) datagram = Result.get_ok (Udp.send socket to_ datagram)
let send ?to_ m = send_bytes ?to_ (encode m)
let empty kind id = message ~kind ~id ~token:"" 0 []

let receive ?(timeout_ms = 300) () =
  Option.map (fun (_, s) -> decode s) (Result.to_option (Udp.receive ~timeout_ms socket))

let show what = function
  | None -> Printf.printf "%s: silence\n" what
  | Some m -> Printf.printf "%s: %s\n" what (describe m)

let ask what m =
  send m;
  show what (receive ())

let show_dropped () =
  let { Coap.malformed; oversized; overflow } = Coap.dropped () in
  Printf.printf "malformed %d, oversized %d, overflow %d\n" malformed oversized overflow

let show_result what (result : (Coap.response, Coap.error) result) =
  Printf.printf "%s: %s\n" what
    (match result with
     | Ok { status; body; _ } -> Printf.sprintf "%s %S" (Coap.string_of_status status) body
     | Error `Timeout -> "Timeout"
     | Error `Reset -> "Reset"
     | Error `Unreachable -> "Unreachable"
     | Error `Too_large -> "Too_large"
     | Error `Bad_response -> "Bad_response")
