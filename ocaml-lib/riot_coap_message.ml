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

external take : for_server:bool -> t option = "riot_coap_take"
external send : t -> outcome = "riot_coap_send"
external fresh_id : unit -> int = "riot_coap_id"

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

let understood t =
  let known (option, value) =
    if option = block1 || option = block2 then String.length value <= 3
    else option land 1 = 0 || List.memq option [ host; port; path; query; accept ]
  in
  List.for_all known t.options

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
