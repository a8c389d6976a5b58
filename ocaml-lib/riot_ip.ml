type t = Riot_ipv6.t
type endpoint = Riot_ipv6.endpoint = { address : t; port : int }

(* These say "" for no address. *)
external parse : string -> t = "riot_ip_parse"
external from_octets : string -> t = "riot_ip_of_octets"
external v4_of_interface : int -> t = "riot_ip_own"
external to_string : t -> string = "riot_ip_print"

let is_some (t : t) = String.length (t :> string) > 0

let of_string_opt text =
  let t = parse text in
  if is_some t then Some t else None

let of_string text =
  let t = parse text in
  if is_some t then t else invalid_arg ("Ip.of_string: not an address: " ^ text)

let of_octets octets =
  let t = from_octets octets in
  if is_some t then t else invalid_arg "Ip.of_octets: an address has 4 or 16 bytes"

let is_v4 (t : t) = String.sub (t :> string) 0 12 = "\000\000\000\000\000\000\000\000\000\000\255\255"

let string_of_endpoint { address; port } =
  let host = to_string address in
  (if is_v4 address then host else "[" ^ host ^ "]") ^ ":" ^ string_of_int port

let own () =
  let add interface others =
    let t = v4_of_interface interface in
    if is_some t then t :: others else others
  in
  List.fold_right add (Riot_ipv6.interfaces ()) (Riot_ipv6.own ())
