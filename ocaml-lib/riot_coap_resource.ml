open Riot_coap_terms

type handler = request -> response

type t = {
  segments : string list;
  attributes : (string * string) list;
  observable : bool;
  multicast : bool;
  handlers : (meth * handler option) list;
  receive : (request -> sink) option;  (** It takes a PUT or a POST block by block. *)
}

let is_plain = function
  | 'a' .. 'z' | 'A' .. 'Z' | '0' .. '9' | '-' | '_' | '.' -> true
  | _ -> false

(* Writes each character that is not [plain] as [escape] says. *)
let escaped ~plain ~escape text =
  let out = Buffer.create (String.length text) in
  String.iter (fun c -> if plain c then Buffer.add_char out c else Buffer.add_string out (escape c)) text;
  Buffer.contents out

let percent c =
  let digit n = String.sub "0123456789ABCDEF" n 1 in
  "%" ^ digit (Char.code c lsr 4) ^ digit (Char.code c land 15)

let in_uri = escaped ~plain:is_plain ~escape:percent

let quoted =
  escaped ~plain:(fun c -> c >= ' ' && c <> '"' && c <> '\\') ~escape:(fun c -> "\\" ^ String.make 1 c)

let any_observable = ref false

let make ?(attributes = []) ?(observable = false) ?(multicast = false) ?get ?post ?put ?delete path =
  let check (name, _) =
    if name = "" || in_uri name <> name then
      invalid_arg ("Coap.resource: not the name of an attribute: " ^ name)
  in
  List.iter check attributes;
  if observable then any_observable := true;
  let handlers = [ (`Get, get); (`Post, post); (`Put, put); (`Delete, delete) ] in
  { segments = Riot_coap_message.segments path; attributes; observable; multicast; handlers; receive = None }

let any_streaming = ref false

let streaming ?attributes ?get path receive =
  any_streaming := true;
  { (make ?attributes ?get path) with receive = Some receive }

let uri t = "/" ^ String.concat "/" (List.map in_uri t.segments)

let link t =
  let attribute = function
    | name, "" -> ";" ^ name
    (* Their grammar has a number bare. *)
    | (("ct" | "sz") as name), value when in_uri value = value -> ";" ^ name ^ "=" ^ value
    | name, value -> ";" ^ name ^ "=\"" ^ quoted value ^ "\""
  in
  let attributes = t.attributes @ if t.observable then [ ("obs", "") ] else [] in
  String.concat "" ("<" :: uri t :: ">" :: List.map attribute attributes)

let find segments = List.find_opt (fun t -> List.equal String.equal t.segments segments)

let with_index resources =
  let rec check_distinct = function
    | [] -> ()
    | t :: rest when Option.is_none (find t.segments rest) -> check_distinct rest
    | t :: _ -> invalid_arg ("Coap.serve: two resources have the path " ^ uri t)
  in
  check_distinct resources;
  let get _ = content ~format:`Link_format (String.concat "," (List.map link resources)) in
  resources @ [ make ~get "/.well-known/core" ]
