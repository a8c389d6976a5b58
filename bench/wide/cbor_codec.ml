(* Encodes sensor reports as CBOR, decodes them, and checks that they came back equal. *)

type item =
  | Int of int
  | Text of string
  | Flag of bool
  | Items of item list
  | Pairs of (item * item) list

let add_head out major value =
  let initial extra = Buffer.add_uint8 out ((major lsl 5) lor extra) in
  if value < 24 then initial value
  else if value < 0x100 then (initial 24; Buffer.add_uint8 out value)
  else if value < 0x10000 then (initial 25; Buffer.add_uint16_be out value)
  else (initial 26; Buffer.add_int32_be out (Int32.of_int value))

let rec add out = function
  | Int i -> if i >= 0 then add_head out 0 i else add_head out 1 (-1 - i)
  | Text s -> add_head out 3 (String.length s); Buffer.add_string out s
  | Flag b -> add_head out 7 (if b then 21 else 20)
  | Items items -> add_head out 4 (List.length items); List.iter (add out) items
  | Pairs pairs ->
    add_head out 5 (List.length pairs);
    List.iter (fun (key, value) -> add out key; add out value) pairs

type reader = { data : string; mutable at : int }

let take reader size get =
  let value = get reader.data reader.at in
  reader.at <- reader.at + size;
  value

let rec read reader =
  let initial = take reader 1 String.get_uint8 in
  let value =
    match initial land 31 with
    | 24 -> take reader 1 String.get_uint8
    | 25 -> take reader 2 String.get_uint16_be
    | 26 -> Int32.to_int (take reader 4 String.get_int32_be)
    | small -> small
  in
  let rec repeat n f = if n = 0 then [] else let first = f () in first :: repeat (n - 1) f in
  match initial lsr 5 with
  | 0 -> Int value
  | 1 -> Int (-1 - value)
  | 3 -> Text (take reader value (fun data at -> String.sub data at value))
  | 4 -> Items (repeat value (fun () -> read reader))
  | 5 -> Pairs (repeat value (fun () -> let key = read reader in (key, read reader)))
  | 7 -> Flag (value = 21)
  | _ -> invalid_arg "read"

let report i =
  let sample k = Pairs [ (Text "t", Int ((i * 600) + k)); (Text "v", Int ((i * k * 37 mod 900) - 300)) ] in
  Pairs
    [ (Text "node", Text ("greenhouse-" ^ string_of_int (i mod 17)));
      (Text "charging", Flag (i land 3 = 0));
      (Text "samples", Items (List.init (4 + (i land 3)) sample)) ]

let () =
  let n = read_int () in
  let out = Buffer.create 64 and bytes = ref 0 and equal = ref 0 in
  for i = 1 to n do
    let item = report i in
    Buffer.clear out;
    add out item;
    bytes := !bytes + Buffer.length out;
    if read { data = Buffer.contents out; at = 0 } = item then incr equal
  done;
  Printf.printf "%d %d\n" !bytes !equal
