(* Internal: the types that {!Riot_coap} exports, and their numbers on the wire. *)

type meth = [ `Get | `Post | `Put | `Delete ]

type status =
  [ `Created | `Deleted | `Valid | `Changed | `Content
  | `Bad_request | `Unauthorized | `Bad_option | `Forbidden | `Not_found | `Method_not_allowed
  | `Not_acceptable | `Request_incomplete | `Precondition_failed | `Request_too_large
  | `Unsupported_format
  | `Internal_error | `Not_implemented | `Unavailable
  | `Other of int ]

type format =
  [ `Text | `Link_format | `Xml | `Octets | `Json | `Cbor | `Senml_json | `Senml_cbor
  | `Other of int ]

type request = {
  peer : Riot_ipv6.endpoint;
  query : string list;
  accept : format option;
  payload_format : format option;
  payload : string;
}

type response = {
  status : status;
  format : format option;
  max_age : int option;
  body : string;
}

type sink = { write : string -> (unit, response) result; finish : unit -> response }

let methods : (int * meth) list = [ (1, `Get); (2, `Post); (3, `Put); (4, `Delete) ]

let statuses : (int * status) list =
  [ (201, `Created); (202, `Deleted); (203, `Valid); (204, `Changed); (205, `Content);
    (400, `Bad_request); (401, `Unauthorized); (402, `Bad_option); (403, `Forbidden);
    (404, `Not_found); (405, `Method_not_allowed); (406, `Not_acceptable);
    (408, `Request_incomplete); (412, `Precondition_failed); (413, `Request_too_large);
    (415, `Unsupported_format); (500, `Internal_error); (501, `Not_implemented);
    (503, `Unavailable) ]

let formats : (int * format) list =
  [ (0, `Text); (40, `Link_format); (41, `Xml); (42, `Octets); (50, `Json); (60, `Cbor);
    (110, `Senml_json); (112, `Senml_cbor) ]

let number_in table name = fst (List.find (fun (_, other) -> other == name) table)
let code_of_method meth = number_in methods meth
let number_of_status = function `Other number -> number | name -> number_in statuses name
let is_success status = number_of_status status / 100 = 2

let string_of_status status =
  let digits = string_of_int (number_of_status status) in
  String.sub digits 0 1 ^ "." ^ String.sub digits 1 (String.length digits - 1)

let code_of_status status =
  let number = number_of_status status in
  match (number / 100, number mod 100) with
  | ((2 | 4 | 5) as class_), detail when detail < 32 -> (class_ lsl 5) lor detail
  | _ -> invalid_arg "Coap: no such status"

let status_of_code code =
  let number = ((code lsr 5) * 100) + (code land 31) in
  Option.value (List.assq_opt number statuses) ~default:(`Other number)

let number_of_format = function
  | `Other number when number lsr 16 = 0 -> number
  | `Other _ -> invalid_arg "Coap: content formats are 0 to 65535"
  | name -> number_in formats name

let format_of_number number = Option.value (List.assq_opt number formats) ~default:(`Other number)

let reply ?format ?max_age ?(body = "") status = { status; format; max_age; body }
let content ?(format = `Text) ?max_age body = reply ~format ?max_age ~body `Content
