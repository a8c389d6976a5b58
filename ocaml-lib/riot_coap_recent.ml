type 'a entry = { key : string; since : int; value : 'a }

(* The newest entry is first. *)
type 'a t = { capacity : int; mutable entries : 'a entry list }

let make ~capacity = { capacity; entries = [] }

let key { Riot_ipv6.address; port } parts =
  let sized part = string_of_int (String.length part) ^ ":" ^ part in
  String.concat "" ((address :> string) :: string_of_int port :: "/" :: List.map sized parts)

let within ~ms since = Riot_coap_alarm.left ~since ms > 0
let is_fresh entry = within ~ms:247_000 entry.since

let find t key =
  List.find_map (fun e -> if e.key = key && is_fresh e then Some e.value else None) t.entries

let without t key = List.filter (fun e -> e.key <> key && is_fresh e) t.entries
let remove t key = t.entries <- without t key
let clear t = t.entries <- []

let replace t key value =
  let kept = List.filteri (fun index _ -> index < t.capacity - 1) (without t key) in
  t.entries <- { key; since = Riot_task.now (); value } :: kept
