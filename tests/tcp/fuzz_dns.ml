(* Damaged answers and random names. The parser must neither raise nor invent an address. *)

module Message = Riot_dns_message

let name = Option.get (Message.encode_name "host.test")
let question = Message.question ~id:0x1234 ~v4:true name

let sound =
  "\x12\x34\x81\x80\000\001\000\003\000\000\000\000" ^ name ^ "\000\001\000\001"
  ^ "\192\012\000\005\000\001\000\000\000\060\000\008\005alias\192\017"
  ^ "\005alias\192\017\000\001\000\001\000\000\000\060\000\004\192\000\002\001"
  ^ "\192\039\000\001\000\001\000\000\000\060\000\004\192\000\002\002"

(* The same numbers on every version of OCaml. *)
let seed = ref 1
let random bound = seed := ((!seed * 1_103_515) + 12_345) land 0x3fff_ffff; (!seed lsr 10) mod bound
let byte () = String.make 1 (if random 2 = 0 then Char.chr (random 256) else "\000\001\004\063\064\192\255".[random 7])

let damage text =
  let at = random (String.length text + 1) in
  let before = String.sub text 0 at and from n = String.sub text (min (at + n) (String.length text)) (max 0 (String.length text - at - n)) in
  match random 8 with 0 -> before | 1 -> before ^ byte () ^ from 0 | 2 -> before ^ from 1 | _ -> before ^ byte () ^ from 1

let rec holds text part at =
  at + 4 <= String.length text && (String.sub text at 4 = part || holds text part (at + 1))

let () =
  let found = ref 0 and declined = ref 0 and unrelated = ref 0 in
  for _ = 1 to 50_000 do
    let text = ref sound in
    for _ = 0 to random 4 do text := damage !text done;
    match Message.answer ~question !text with
    | Addresses addresses ->
      incr found;
      assert (List.length addresses <= 4);
      List.iter (fun (it : Riot.Ip.t) -> assert (holds !text (String.sub (it :> string) 12 4) 0)) addresses
    | Declined -> incr declined
    | Unrelated -> incr unrelated
  done;
  Printf.printf "every outcome was met: %b\n" (!found > 1000 && !declined > 100 && !unrelated > 1000)

(* A name that is accepted reads back as itself. *)
let rec labels name at =
  match Char.code name.[at] with
  | 0 -> assert (at = String.length name - 1); []
  | size -> assert (size < 64); String.sub name (at + 1) size :: labels name (at + 1 + size)

let () =
  let accepted = ref 0 in
  for _ = 1 to 20_000 do
    let text = damage (damage "Sensor-7.lab.test") in
    ignore (Riot.Ip.of_string_opt (damage "192.0.2.1"), Riot.Ip.of_string_opt (damage "fe80::1:2%5"));
    match Message.encode_name text with
    | Some name ->
      incr accepted;
      let back = String.concat "." (labels name 0) in
      assert (List.mem (String.lowercase_ascii text) [ back; back ^ "." ])
    | None -> ()
  done;
  Printf.printf "names were accepted: %b\n" (!accepted > 1000)
