(* Sixteen bytes, and then the interface in two. The externals say "" for no address. *)
type t = string
type endpoint = { address : t; port : int }

external parse : string -> t = "riot_ipv6_parse"
external to_string : t -> string = "riot_ipv6_print"
external nth_interface : int -> int = "riot_net_interface"
external nth_address : int -> int -> t = "riot_net_address"
external set_member : t -> bool -> Riot_handle.status = "riot_net_member"

let of_string_opt text = match parse text with "" -> None | t -> Some t

let of_string text =
  match parse text with "" -> invalid_arg ("Ipv6.of_string: not an address: " ^ text) | t -> t

let string_of_endpoint { address; port } = "[" ^ to_string address ^ "]:" ^ string_of_int port
let loopback = "\000\000\000\000\000\000\000\000\000\000\000\000\000\000\000\001\000\000"
let all_nodes = "\255\002\000\000\000\000\000\000\000\000\000\000\000\000\000\001\000\000"
let pair t index = (Char.code t.[index] lsl 8) lor Char.code t.[index + 1]
let is_link_local t = pair t 0 land 0xffc0 = 0xfe80
let is_multicast t = t.[0] = '\255'
let interface t = match pair t 16 with 0 -> None | number -> Some number

let interfaces () =
  let rec from index = match nth_interface index with 0 -> [] | i -> i :: from (index + 1) in
  from 0

let own () =
  let rec from index interface =
    match nth_address interface index with "" -> [] | t -> t :: from (index + 1) interface
  in
  List.concat_map (from 0) (interfaces ())

let change_membership member group =
  let change_on number =
    let scoped = Bytes.of_string group in
    Bytes.set_uint16_be scoped 16 number;
    Riot_handle.check
      (set_member (Bytes.unsafe_to_string scoped) member)
      ~missing:"Ipv6: the node has no such interface"
      ~taken:"Ipv6.join: the interface can be in no more groups"
      ~unsupported:"Ipv6: not a multicast address"
  in
  List.iter change_on (match interface group with Some one -> [ one ] | None -> interfaces ())

let join group = change_membership true group
let leave group = change_membership false group
