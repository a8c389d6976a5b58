(* A handler sees whole payloads and gives whole bodies, and runs once however often a request
   that changes something is repeated. All that is kept about clients has a bound. *)

open Riot_coap_terms
module Message = Riot_coap_message
module Observers = Riot_coap_observers
module Recent = Riot_coap_recent
module Resource = Riot_coap_resource

external start : unit -> Riot_handle.status = "riot_coap_serve"
external stop : unit -> unit = "riot_coap_stop"

type t = {
  resources : Resource.t list;
  block_size : int;
  max_payload : int;
  observers : Observers.t;
  answers : Message.t Recent.t;  (** To requests other than GET, by their id. *)
  uploads : (int * string list) Recent.t;  (** The length so far, and the blocks, last first. *)
  downloads : (response * string) Recent.t;  (** Each with its ETag. *)
}

let running = ref None
let is_get (request : Message.t) = request.code = code_of_method `Get

(* Still with the request's type and id. *)
let answer ?(options = []) ?(payload = "") status (request : Message.t) =
  { request with code = code_of_status status; options; payload }

(* What the blocks of one transfer have in common. *)
let transfer_key ?(tags = []) resource (request : Message.t) =
  let parts = Resource.uri resource :: Message.strings Message.query request in
  Recent.key request.peer (string_of_int request.code :: String.concat "/" tags :: parts)

let call handler (request : Message.t) payload =
  let format option = Option.map format_of_number (Message.number option request) in
  let query = Message.strings Message.query request and accept = format Message.accept in
  let response =
    handler { peer = request.peer; query; accept; payload_format = format Message.format; payload }
  in
  match (accept, response.format) with
  | Some asked, Some given
    when is_get request && is_success response.status
         && number_of_format asked <> number_of_format given -> reply `Not_acceptable
  | _ -> response

(* Sends the block that is asked for. Later blocks come from the body that the first came from,
   and if that has been forgotten, the ETag tells the client of a change. *)
let download t resource (request : Message.t) produce =
  let asked = Message.block Message.block2 request in
  let offset, size =
    match asked with
    | Some { offset; size; _ } -> (offset, if size < t.block_size then size else t.block_size)
    | None -> (0, t.block_size)
  in
  let described response =
    Message.with_number Message.format (Option.map number_of_format response.format) []
    |> Message.with_number Message.max_age response.max_age
  in
  let in_blocks ((response, etag) as kept) =
    let block, payload = Message.slice response.body ~offset ~size in
    let key = transfer_key resource request in
    if block.more then Recent.replace t.downloads key kept else Recent.remove t.downloads key;
    let options =
      Message.with_strings Message.etag [ etag ] (described response)
      |> Message.with_block Message.block2 (Some block)
      |> Message.with_number Message.size2
           (if offset = 0 then Some (String.length response.body) else None)
    in
    answer ~options ~payload response.status request
  in
  match if offset = 0 then None else Recent.find t.downloads (transfer_key resource request) with
  | Some (response, _) when offset >= String.length response.body -> answer `Bad_option request
  | Some kept -> in_blocks kept
  | None when offset > 0 && not (is_get request) -> answer `Request_incomplete request
  | None ->
    let response = produce () in
    let length = String.length response.body in
    if length <= size && (offset = 0 || not (is_success response.status)) then
      answer ~options:(described response) ~payload:response.body response.status request
    else if offset >= length then answer `Bad_option request
    else begin
      let etag = Bytes.create 4 in
      Bytes.set_int32_be etag 0 (Int32.of_int (Hashtbl.hash response.body));
      in_blocks (response, Bytes.unsafe_to_string etag)
    end

(* Collects a payload, and gives it to [complete] when its last block has come. *)
let upload t resource (request : Message.t) complete =
  let too_large () =
    let options = Message.with_number Message.size1 (Some t.max_payload) [] in
    answer ~options `Request_too_large request
  in
  let length = String.length request.payload in
  match Message.block Message.block1 request with
  | None -> if length > t.max_payload then too_large () else complete request.payload
  | Some block -> (
    let key = transfer_key ~tags:(Message.strings Message.request_tag request) resource request in
    let before = if block.offset = 0 then Some (0, []) else Recent.find t.uploads key in
    let acknowledge (response : Message.t) =
      { response with options = Message.with_block Message.block1 (Some block) response.options }
    in
    let announced = Option.value (Message.number Message.size1 request) ~default:0 in
    match before with
    | _ when length > block.size || (block.more && length < block.size) ->
      answer `Bad_request request
    | Some (received, blocks) when received = block.offset ->
      let blocks = request.payload :: blocks in
      Recent.remove t.uploads key;
      if received + length > t.max_payload || announced > t.max_payload then too_large ()
      else if block.more then begin
        Recent.replace t.uploads key (received + length, blocks);
        acknowledge (answer (`Other 231) request)
      end
      else acknowledge (complete (String.concat "" (List.rev blocks)))
    | _ -> answer `Request_incomplete request)

let respond t (resource : Resource.t) (request : Message.t) =
  let allowed (meth, handler) = if code_of_method meth = request.code then handler else None in
  let run handler payload =
    let response = call handler request payload in
    if is_success response.status && not (is_get request) then
      Observers.changed t.observers resource;
    response
  in
  match List.find_map allowed resource.handlers with
  | None -> answer `Method_not_allowed request
  | Some handler -> (
    try
      upload t resource request (fun payload ->
          download t resource request (fun () -> run handler payload))
    with e ->
      prerr_endline ("Coap: " ^ Resource.uri resource ^ " raised " ^ Printexc.to_string e);
      answer `Internal_error request)

let register t (resource : Resource.t) (request : Message.t) response =
  let is_first_block =
    match Message.block Message.block2 request with Some b -> b.offset = 0 | None -> true
  in
  match Message.number Message.observe request with
  | Some _ when not (is_get request && is_first_block) -> response
  | Some 0 when resource.observable && Message.is_success response && not request.multicast ->
    Observers.add t.observers resource request;
    Observers.numbered t.observers response
  | Some _ ->
    Observers.remove t.observers request;
    response
  | None -> response

let first_answer t (request : Message.t) =
  let has_reserved_size option =
    match Message.block option request with Some block -> block.size > 1024 | None -> false
  in
  let response =
    match Resource.find (Message.strings Message.path request) t.resources with
    | _ when not (Message.understood request) -> answer `Bad_option request
    | _ when List.exists has_reserved_size [ Message.block1; Message.block2 ] ->
      answer `Bad_request request
    | None -> answer `Not_found request
    | Some resource -> register t resource request (respond t resource request)
  in
  if request.kind = Confirmable then { response with kind = Acknowledgement }
  else { response with id = Message.fresh_id () }

let handle t (request : Message.t) =
  let response =
    if is_get request then first_answer t request
    else
      let key = Recent.key request.peer [ string_of_int request.id; request.token ] in
      match Recent.find t.answers key with
      | Some response -> response
      | None ->
        let response = first_answer t request in
        Recent.replace t.answers key response;
        response
  in
  (* A whole group's errors would only flood the client. *)
  if Message.is_success response || not request.multicast then ignore (Message.send response)

let poll t () =
  let message = Message.take ~for_server:true in
  (match message with
   | Some message when message.code = 0 -> Observers.answered t.observers message
   | Some request -> handle t request
   | None -> ());
  Observers.notify t.observers (respond t) || Option.is_some message

let serve ?(block_size = 256) ?(max_payload = 4096) resources =
  Message.check_block_size block_size;
  let resources = Resource.with_index resources in
  if start () <> Opened then
    raise (Riot_handle.Busy "Coap.serve: the node serves already, or the port is taken");
  let t =
    { resources; block_size; max_payload; observers = Observers.make ();
      answers = Recent.make ~capacity:16; uploads = Recent.make ~capacity:2;
      downloads = Recent.make ~capacity:2 }
  in
  running := Some t;
  let poller = Riot_loop.poll (poll t) in
  { Riot_loop.stop = (fun () -> Riot_loop.cancel poller; running := None; stop ()) }

let notify path =
  let changed t =
    match Resource.find (Message.segments path) t.resources with
    | Some resource when resource.observable -> Observers.changed t.observers resource
    | _ -> invalid_arg ("Coap.notify: no observable resource has the path " ^ path)
  in
  Option.iter changed !running
