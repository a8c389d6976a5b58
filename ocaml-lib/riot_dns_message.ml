type answer = Addresses of Riot_ip.t list | Declined | Unrelated

let header_bytes = 12
let most_addresses = 4

let encode_name name =
  let length = String.length name in
  let length = if length > 0 && name.[length - 1] = '.' then length - 1 else length in
  (* Each character moves up by one, and the byte before each label gets the label's length. *)
  let rec copy encoded ~label index =
    if index = length || name.[index] = '.' then begin
      let size = index - label in
      Bytes.set_uint8 encoded label size;
      if size < 1 || size > 63 then None
      else if index = length then Some (Bytes.unsafe_to_string encoded)
      else copy encoded ~label:(index + 1) (index + 1)
    end
    else
      match Char.lowercase_ascii name.[index] with
      | ('a' .. 'z' | '0' .. '9' | '-' | '_') as char ->
        Bytes.set encoded (index + 1) char;
        copy encoded ~label (index + 1)
      | _ -> None
  in
  if length > 253 then None else copy (Bytes.make (length + 2) '\000') ~label:0 0

let question ~id ~v4 name =
  (* After the id: recursion is desired, and there is one question. *)
  let header = Bytes.of_string "id\001\000\000\001\000\000\000\000\000\000" in
  Bytes.set_uint16_be header 0 id;
  (* The type A or AAAA, in the class IN. *)
  Bytes.unsafe_to_string header ^ name ^ if v4 then "\000\001\000\001" else "\000\028\000\001"

exception Malformed

let byte message at = if at < String.length message then Char.code message.[at] else raise Malformed
let pair message at = (byte message at lsl 8) lor byte message (at + 1)

(* A name ends with an empty label or a pointer, which need not be followed to pass it. *)
let rec after_name message at =
  match byte message at with
  | 0 -> at + 1
  | size when size >= 0xc0 -> at + 2
  | size when size < 64 -> after_name message (at + 1 + size)
  | _ -> raise Malformed

(* The server has followed any aliases, so each record of the right type is an address of the host. *)
let rec addresses message ~kind ~records ~room at =
  if records = 0 || room = 0 then []
  else begin
    let at = after_name message at in
    let size = pair message (at + 8) and data = at + 10 and records = records - 1 in
    if data + size > String.length message then raise Malformed;
    if pair message at <> kind || pair message (at + 2) <> 1 then
      addresses message ~kind ~records ~room (data + size)
    else if size <> if kind = 1 then 4 else 16 then raise Malformed
    else
      Riot_ip.of_octets (String.sub message data size)
      :: addresses message ~kind ~records ~room:(room - 1) (data + size)
  end

let rec repeats question message at =
  at = String.length question
  || (Char.lowercase_ascii message.[at] = question.[at] && repeats question message (at + 1))

let answer ~question message =
  let length = String.length question in
  try
    let flags = pair message 2 in
    let is_response = flags land 0xf800 = 0x8000 and is_cut = flags land 0x200 <> 0 in
    if
      String.length message < length
      || pair message 0 <> pair question 0
      || (not is_response)
      || pair message 4 <> 1
      || not (repeats question message header_bytes)
    then Unrelated
    else
      match flags land 15 with
      | 0 -> (
        let kind = pair question (length - 4) and records = pair message 6 in
        match addresses message ~kind ~records ~room:most_addresses length with
        | [] when is_cut -> Declined
        | found -> Addresses found)
      | 3 (* No such name. *) -> Addresses []
      | _ -> Declined
  with Malformed -> Unrelated
