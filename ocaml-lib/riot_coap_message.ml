type kind = Confirmable | Non_confirmable | Acknowledgement | Reset
type options = (int * string) list

type t = {
  kind : kind;
  code : int;
  id : int;
  token : string;
  options : options;
  payload : string;
  peer : Riot_ipv6.endpoint;
  local : string;
  multicast : bool;
  truncated : bool;
}

type outcome = Sent | Too_large | Unreachable | Congested

external first : for_server:bool -> t option = "riot_coap_first"
external finish : for_server:bool -> unit = "riot_coap_finish"
external count_overflow : unit -> unit = "riot_coap_overflow"
external fresh_token : unit -> string = "riot_coap_token"
external send : t -> outcome = "riot_coap_send"
external fresh_id : unit -> int = "riot_coap_id"

let count_unless_sent outcome = if outcome <> Sent then count_overflow ()
let random bound = Bytes.get_uint16_le (Bytes.unsafe_of_string (fresh_token ())) 0 mod bound

let same_peer (a : Riot_ipv6.endpoint) (b : Riot_ipv6.endpoint) =
  a.port = b.port && (a.address :> string) = (b.address :> string)

let is_success t = t.code lsr 5 = 2
let longest_wait_ms = 93_000

let segments path =
  match String.split_on_char '/' path with
  | [ ""; "" ] -> []
  | "" :: (_ :: _ as segments) -> segments
  | _ -> invalid_arg ("Coap: a path starts with a slash: " ^ path)

(* Options *)

let host = 3
let etag = 4
let observe = 6
let port = 7
let path = 11
let format = 12
let max_age = 14
let query = 15
let accept = 17
let block2 = 23
let block1 = 27
let size2 = 28
let proxy_uri = 35
let proxy_scheme = 39
let size1 = 60
let request_tag = 292

let strings (wanted : int) t =
  List.filter_map (fun (option, value) -> if option = wanted then Some value else None) t.options

let decode bytes =
  let n = ref 0 in
  String.iter (fun c -> n := if !n lsr 22 = 0 then (!n lsl 8) lor Char.code c else max_int) bytes;
  !n

let rec encode n = if n <= 0 then "" else encode (n lsr 8) ^ String.make 1 (Char.chr (n land 255))
let number option t = Option.map decode (List.assq_opt option t.options)

let with_strings (option : int) values options =
  let before, after = List.partition (fun (other, _) -> other <= option) options in
  before @ List.map (fun value -> (option, value)) values @ after

let with_number option value options =
  match value with None -> options | Some n -> with_strings option [ encode n ] options

let is_for_proxy t = List.exists (fun (option, _) -> option = proxy_uri || option = proxy_scheme) t.options

(* One of the wrong length, or one too many, counts as unknown (RFC 7252, sections 5.4.3 and 5.4.5). *)
let understood t =
  let is_known option ~length ~previous =
    if option land 1 = 0 then true
    else if option = path || option = query then length <= 255
    else if option = previous then false
    else if option = host then length >= 1 && length <= 255
    else if option = port || option = accept then length <= 2
    else (option = block1 || option = block2) && length <= 3
  in
  let rec all_known previous = function
    | [] -> true
    | (option, value) :: rest ->
      is_known option ~length:(String.length value) ~previous && all_known option rest
  in
  all_known 0 t.options

(* Blocks *)

type block = { offset : int; more : bool; size : int }

let block option t =
  let unpack bits =
    let size = 16 lsl (bits land 7) in
    { offset = (bits lsr 4) * size; more = bits land 8 <> 0; size }
  in
  Option.map unpack (number option t)

let with_block option block options =
  let rec exponent size = if size <= 16 then 0 else 1 + exponent (size / 2) in
  let pack { offset; more; size } =
    ((offset / size) lsl 4) lor (if more then 8 else 0) lor exponent size
  in
  with_number option (Option.map pack block) options

let slice body ~offset ~size =
  let left = String.length body - offset in
  let more = left > size in
  ({ offset; more; size }, String.sub body offset (if more then size else left))

let check_block_size size =
  if size < 16 || size > 1024 || size land (size - 1) <> 0 then
    invalid_arg "Coap: a block size is a power of two from 16 to 1024"
