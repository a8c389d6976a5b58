(* A handler sees whole payloads and gives whole bodies, and runs once however often a request
   that changes something is repeated. All that is kept about clients has a bound. *)

open Riot_coap_terms
module Alarm = Riot_coap_alarm
module Message = Riot_coap_message
module Observers = Riot_coap_observers
module Recent = Riot_coap_recent
module Resource = Riot_coap_resource

external start : unit -> Riot_handle.status = "riot_coap_serve"
external stop : unit -> unit = "riot_coap_stop"
external give_up : unit -> bool = "riot_coap_give_up"
external keep_alive : bytes -> unit = "riot_coap_keep_alive"

(* The answer to a request that came to a group. *)
type delayed = { response : Message.t; since : int; ms : int }

type t = {
  resources : Resource.t list;
  block_size : int;
  max_payload : int;
  observers : Observers.t;
  answers : Message.t Recent.t;  (** By the request's id, except for a quick GET. *)
  uploads : (int * string list) Recent.t;  (** The length so far, and the blocks, last first. *)
  streams : (int * sink) Recent.t;  (** The length so far, and where the rest goes. *)
  downloads : (response * string) Recent.t;  (** Each with its ETag. *)
  mutable delayed : delayed list;
  alarm : Alarm.t;
}

(* A group's members spread their answers over this time (RFC 7252, section 8.2). It is a second
   less than the RFC's default, so that a client which waits for that long hears them all. *)
let leisure_ms = 4000
let most_delayed = 8

(* A handler that takes this long may see its request repeated. *)
let slow_ms = 1000

(* The pause after the arena was full. *)
let retry_ms = 1000

let running = ref None
let ignored = ref 0
let is_get (request : Message.t) = request.code = code_of_method `Get

(* Still with the request's type and id. *)
let answer ?(options = []) ?(payload = "") status (request : Message.t) =
  { request with code = code_of_status status; options; payload }

(* What the blocks of one transfer have in common. [format] is the option that names its format. *)
let transfer_key ~format resource (request : Message.t) =
  let number = Option.value (Message.number format request) ~default:(-1) in
  let tags = Message.strings Message.request_tag request in
  let numbers = List.map string_of_int [ request.code; number; List.length tags ] in
  Recent.key request.peer (numbers @ tags @ (Resource.uri resource :: Message.strings Message.query request))

let complain resource e =
  prerr_endline ("Coap: " ^ Resource.uri resource ^ " raised " ^ Printexc.to_string e)

(* Up to half of the free room, and at most [size] bytes. *)
let rec withhold size =
  try
    let room = Bytes.create size in
    keep_alive (Bytes.create size);
    room
  with Out_of_memory when size > 64 -> withhold (size / 2)

(* The server can go on even if the handler keeps all the room that it is left. *)
let guarded resource handler request =
  let room = withhold 1024 in
  match handler request with
  | response -> keep_alive room; response
  | exception e ->
    keep_alive room;
    complain resource e;
    reply `Internal_error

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
  let key = transfer_key ~format:Message.accept resource request in
  let described response =
    Message.with_number Message.format (Option.map number_of_format response.format) []
    |> Message.with_number Message.max_age response.max_age
  in
  let in_blocks ((response, etag) as kept) =
    let block, payload = Message.slice response.body ~offset ~size in
    if block.more then Recent.replace t.downloads key kept else Recent.remove t.downloads key;
    let options =
      Message.with_strings Message.etag [ etag ] (described response)
      |> Message.with_block Message.block2 (Some block)
      |> Message.with_number Message.size2
           (if offset = 0 then Some (String.length response.body) else None)
    in
    answer ~options ~payload response.status request
  in
  match if offset = 0 then None else Recent.find t.downloads key with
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

let acknowledge block (response : Message.t) =
  { response with options = Message.with_block Message.block1 (Some block) response.options }

let fits (block : Message.block) length = if block.more then length = block.size else length <= block.size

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
    let key = transfer_key ~format:Message.format resource request in
    let before = if block.offset = 0 then Some (0, []) else Recent.find t.uploads key in
    let announced = Option.value (Message.number Message.size1 request) ~default:0 in
    match before with
    | _ when not (fits block length) -> answer `Bad_request request
    | Some (received, blocks) when received = block.offset ->
      let blocks = request.payload :: blocks in
      Recent.remove t.uploads key;
      if received + length > t.max_payload || announced > t.max_payload then too_large ()
      else if block.more then begin
        Recent.replace t.uploads key (received + length, blocks);
        acknowledge block (answer (`Other 231) request)
      end
      else acknowledge block (complete (String.concat "" (List.rev blocks)))
    | _ -> answer `Request_incomplete request)

(* Passes each block of a payload on as it comes. [run] calls a handler. *)
let stream t resource (request : Message.t) receive run =
  let length = String.length request.payload and block = Message.block Message.block1 request in
  let offset, more = match block with Some { offset; more; _ } -> (offset, more) | None -> (0, false) in
  let key = transfer_key ~format:Message.format resource request in
  let feed sink =
    Recent.remove t.streams key;
    match sink.write request.payload with
    | Error response -> response
    | Ok () when more ->
      Recent.replace t.streams key (offset + length, sink);
      reply (`Other 231)
    | Ok () -> sink.finish ()
  in
  let handler head =
    match Recent.find t.streams key with
    | _ when offset = 0 -> feed (receive head)
    | Some (received, sink) when received = offset -> feed sink
    | _ -> reply `Request_incomplete
  in
  match block with
  | Some block when not (fits block length) -> answer `Bad_request request
  | _ -> (
    let response = download t resource request (fun () -> run handler "") in
    match block with
    | Some block when Message.is_success response -> acknowledge block response
    | _ -> response)

let respond t (resource : Resource.t) (request : Message.t) =
  let allowed (meth, handler) = if code_of_method meth = request.code then handler else None in
  let run handler payload =
    let response = call (guarded resource handler) request payload in
    if is_success response.status && not (is_get request) then
      Observers.changed t.observers resource;
    response
  in
  let is_upload = request.code = code_of_method `Put || request.code = code_of_method `Post in
  try
    match (List.find_map allowed resource.handlers, resource.receive) with
    | _ when request.multicast && not (resource.multicast || is_get request) ->
      answer `Method_not_allowed request
    | Some handler, _ ->
      upload t resource request (fun payload ->
          download t resource request (fun () -> run handler payload))
    | None, Some receive when !Resource.any_streaming && is_upload ->
      stream t resource request receive run
    | None, _ -> answer `Method_not_allowed request
  with Invalid_argument _ as e ->
    (* The response cannot be put in a message. *)
    complain resource e;
    answer `Internal_error request

let register t (resource : Resource.t) (request : Message.t) response =
  let is_first_block =
    match Message.block Message.block2 request with Some b -> b.offset = 0 | None -> true
  in
  match Message.number Message.observe request with
  | Some _ when not (is_get request && is_first_block) -> response
  | Some 0
    when !Resource.any_observable && resource.observable && Message.is_success response
         && not request.multicast ->
    Observers.add t.observers resource request response
  | Some _ ->
    Observers.remove t.observers request;
    response
  | None -> response

(* Gives an answer the type and the id that its request calls for. *)
let addressed (response : Message.t) =
  if response.kind = Confirmable then { response with kind = Acknowledgement }
  else { response with id = Message.fresh_id () }

let first_answer t (request : Message.t) =
  let refuse status = addressed (answer status request) in
  let has_reserved_size option =
    match Message.block option request with Some block -> block.size > 1024 | None -> false
  in
  match Resource.find (Message.strings Message.path request) t.resources with
  | _ when Message.is_for_proxy request -> refuse (`Other 505)
  | _ when not (Message.understood request) ->
    if request.kind = Confirmable then refuse `Bad_option
    else { request with kind = Reset; code = 0; token = ""; options = []; payload = "" }
  | _ when List.exists has_reserved_size [ Message.block1; Message.block2 ] -> refuse `Bad_request
  | None -> refuse `Not_found
  | Some resource -> register t resource request (addressed (respond t resource request))

let answer_once t (request : Message.t) =
  let key = Recent.key request.peer [ string_of_int request.id; string_of_int request.code; request.token ] in
  match Recent.find t.answers key with
  | Some response -> response
  | None ->
    (* This stands if the handler runs, and then the arena has no room for its answer. *)
    if not (is_get request) then Recent.replace t.answers key (addressed (answer `Internal_error request));
    let since = Riot_task.now () in
    let response = first_answer t request in
    if not (is_get request && Recent.within ~ms:slow_ms since) then Recent.replace t.answers key response;
    response

let delay t response =
  if List.length t.delayed >= most_delayed then Message.count_overflow ()
  else t.delayed <- { response; since = Riot_task.now (); ms = 1 + Message.random leisure_ms } :: t.delayed

let time_left { since; ms; _ } = Alarm.left ~since ms

let send_delayed t =
  let due, later = List.partition (fun delayed -> time_left delayed = 0) t.delayed in
  Riot_reserve.check ();
  t.delayed <- later;
  List.iter (fun { response; _ } -> Message.count_unless_sent (Message.send response)) due

let handle t (message : Message.t) =
  if message.code = 0 then begin
    Observers.answered t.observers message;
    Message.finish ~for_server:true
  end
  else
    let response = answer_once t message in
    (* A whole group's errors would only flood the client. *)
    if message.multicast then
      if Message.is_success response then delay t response else if !ignored < max_int then incr ignored;
    Message.finish ~for_server:true;
    if not message.multicast then Message.count_unless_sent (Message.send response)

let is_running t = match !running with Some other -> other == t | None -> false

let set_alarm t =
  let sooner ms delayed = if time_left delayed < ms then time_left delayed else ms in
  let ms = List.fold_left sooner (Observers.time_to_next t.observers) t.delayed in
  if ms = max_int || not (is_running t) then Alarm.clear t.alarm else Alarm.set t.alarm ~ms

let work t =
  let message = Message.first ~for_server:true in
  Option.iter (handle t) message;
  if is_running t && t.delayed != [] then send_delayed t;
  let has_notified = is_running t && Observers.notify t.observers (respond t) in
  set_alarm t;
  (* A handler that has waited may have used up the wake-up of what came meanwhile. *)
  Option.is_some message || has_notified

let poll t () =
  try Riot_loop.call work t
  with Out_of_memory | Stack_overflow ->
    ignore (Riot_reserve.release ());
    Recent.clear t.downloads;
    if is_running t then Alarm.set t.alarm ~ms:retry_ms;
    give_up ()

let serve ?(block_size = 256) ?(max_payload = 4096) resources =
  Message.check_block_size block_size;
  let t =
    { resources = Resource.with_index resources; block_size; max_payload;
      observers = Observers.make Message.send; answers = Recent.make ~capacity:16;
      uploads = Recent.make ~capacity:2; streams = Recent.make ~capacity:2;
      downloads = Recent.make ~capacity:2; delayed = []; alarm = Alarm.make () }
  in
  let poller = Riot_loop.poll_in_reserve (poll t) in
  if start () <> Opened then begin
    Riot_loop.cancel poller;
    raise (Riot_handle.Busy "Coap.serve: the node serves already, or the port is taken")
  end;
  running := Some t;
  { Riot_loop.stop = (fun () -> Riot_loop.cancel poller; Alarm.clear t.alarm; running := None; stop ()) }

let notify path =
  let changed t =
    match Resource.find (Message.segments path) t.resources with
    | Some resource when resource.observable ->
      Observers.changed t.observers resource;
      (* The caller may be a poller whose turn comes after the server's. *)
      Alarm.set t.alarm ~ms:0
    | _ -> invalid_arg ("Coap.notify: no observable resource has the path " ^ path)
  in
  Option.iter changed !running
