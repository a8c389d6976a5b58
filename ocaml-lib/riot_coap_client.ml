open Riot_coap_terms
module Alarm = Riot_coap_alarm
module Loop = Riot_loop
module Message = Riot_coap_message
module Recent = Riot_coap_recent
module Task = Riot_task

type error = [ `Timeout | `Reset | `Unreachable | `Too_large | `Bad_response ]

external start : unit -> Riot_handle.status = "riot_coap_start"
external send_request : Message.t -> Message.outcome = "riot_coap_ask"
external abandon : Riot_ipv6.endpoint -> string -> unit = "riot_coap_abandon"

let default_port = ref 5683
let ( let* ) = Result.bind

(* Single messages *)

type exchange = {
  peer : Riot_ipv6.endpoint;
  id : int;
  token : string;
  mutable is_open : bool;
  mutable unread : Message.t option;
  mutable newest : (int * int) option;  (** The last Observe number, and when it came. *)
}

(* Closing one must not allocate, so it stays here until the next is made. *)
let exchanges = ref []

(* Notifications may overtake each other. This is the rule of RFC 7641, section 3.4. *)
let receive exchange message =
  match (Message.number Message.observe message, exchange.newest) with
  | Some number, Some (newest, since)
    when (number - newest - 1) land 0xff_ffff >= 0x7f_ffff && Recent.within ~ms:128_000 since -> ()
  | number, _ ->
    exchange.unread <- Some message;
    exchange.newest <- Option.map (fun number -> (number, Task.now ())) number

(* Whoever waits sorts all that has come, since a waiting handler keeps the others from running. *)
let rec sort_arrivals () =
  match Message.first ~for_server:false with
  | None -> ()
  | Some message ->
    let answers exchange =
      exchange.is_open
      && if message.kind = Reset then exchange.id = message.id else exchange.token = message.token
    in
    Option.iter (fun exchange -> receive exchange message) (List.find_opt answers !exchanges);
    Message.finish ~for_server:false;
    sort_arrivals ()

let has_answer exchange =
  sort_arrivals ();
  Option.is_some exchange.unread

let take_answer exchange =
  let message = exchange.unread in
  exchange.unread <- None;
  match message with
  | None -> Error `Timeout
  | Some { kind = Reset; _ } -> Error `Reset
  | Some { truncated = true; _ } -> Error `Too_large
  | Some message -> if Message.understood message then Ok message else Error `Bad_response

(* It holds nothing until it is sent on, so its owner can first make sure that it will be closed. *)
let make_exchange ?(token = Message.fresh_token ()) (message : Message.t) =
  { peer = message.peer; id = Message.fresh_id (); token; is_open = false; unread = None; newest = None }

(* Tells whether there was room. *)
let send_on exchange (message : Message.t) =
  sort_arrivals ();
  exchanges := exchange :: List.filter (fun other -> other.is_open && other != exchange) !exchanges;
  exchange.is_open <- true;
  match send_request { message with id = exchange.id; token = exchange.token } with
  | Sent -> Ok true
  | Congested -> Ok false
  | Too_large -> Error `Too_large
  | Unreachable -> Error `Unreachable

let close_exchange exchange =
  exchange.is_open <- false;
  exchange.unread <- None;
  abandon exchange.peer exchange.token

(* The loop also calls [ready]. If the arena is full then, the waiter wakes and finds that out itself. *)
let wait_until ~timeout_ms ready =
  let should_wake () =
    try Loop.call ready () with Out_of_memory | Stack_overflow -> ignore (Riot_reserve.release ()); true
  in
  Loop.await ~timeout_ms ~wait:(Loop.park_until should_wake) ready

let ask ~timeout_ms message =
  let rec attempt timeout_ms exchange =
    let* is_sent = send_on exchange message in
    if is_sent then begin
      ignore (wait_until ~timeout_ms (fun () -> has_answer exchange));
      take_answer exchange
    end
    else if timeout_ms <= 0 then Error `Timeout
    else begin
      let since = Task.now () in
      Loop.sleep_ms 10;
      attempt (timeout_ms - (Task.now () - since)) exchange
    end
  in
  Riot_handle.protect ~finally:close_exchange (make_exchange message) (attempt timeout_ms)

(* Blocks *)

let with_block option block (message : Message.t) =
  { message with options = Message.with_block option (Some block) message.options }

(* Gives the answer to the last block, or the first refusal. The server may ask for smaller blocks. *)
let rec upload ~timeout_ms (request : Message.t) ~offset ~size =
  let block, payload = Message.slice request.payload ~offset ~size in
  let total = if offset = 0 then Some (String.length request.payload) else None in
  let options = Message.with_number Message.size1 total request.options in
  let* answer = ask ~timeout_ms (with_block Message.block1 block { request with options; payload }) in
  let request = { request with kind = Confirmable; peer = answer.peer } in
  match Message.block Message.block1 answer with
  | Some wanted when offset = 0 && wanted.size < size && not (Message.is_success answer) ->
    upload ~timeout_ms request ~offset ~size:wanted.size
  | _ when not (block.more && Message.is_success answer) -> Ok answer
  | Some wanted ->
    let smaller = if wanted.size < size then wanted.size else size in
    upload ~timeout_ms request ~offset:(offset + size) ~size:smaller
  | None -> Error `Bad_response

let response_of (message : Message.t) body =
  let format = Option.map format_of_number (Message.number Message.format message) in
  reply ?format ?max_age:(Message.number Message.max_age message) ~body (status_of_code message.code)

(* A download is a series of steps, so that an observation can take them without waiting. *)
type step = Done of (response, error) result | Ask of Message.t * (Message.t -> step)

(* Fetches the rest of the body that [first] begins. If it changes meanwhile, a GET starts over. *)
let rec download ?(attempts = 3) ~max_body (request : Message.t) (first : Message.t) =
  let request = { request with kind = Confirmable; peer = first.peer; payload = "" } in
  (* A block need not have an ETag. Those that do must agree. *)
  let rec from received blocks etag (message : Message.t) =
    let length = String.length message.payload and blocks = message.payload :: blocks in
    let own = List.assq_opt Message.etag message.options in
    let has_changed = match (etag, own) with Some a, Some b -> not (String.equal a b) | _ -> false in
    match Message.block Message.block2 message with
    | _ when received + length > max_body -> Done (Error `Too_large)
    | None when received = 0 || not (Message.is_success message) ->
      Done (Ok (response_of message message.payload))
    | _ when has_changed ->
      if attempts = 1 || request.code <> code_of_method `Get then Done (Error `Bad_response)
      else Ask (request, download ~attempts:(attempts - 1) ~max_body request)
    | Some { offset; more = false; _ } when offset = received ->
      Done (Ok (response_of first (String.concat "" (List.rev blocks))))
    | Some { offset; size; _ } when offset = received && length = size ->
      let next = { Message.offset = offset + size; more = false; size } in
      Ask (with_block Message.block2 next request, from next.offset blocks (if Option.is_some own then own else etag))
    | _ -> Done (Error `Bad_response)
  in
  from 0 [] None first

let rec complete ~timeout_ms = function
  | Done outcome -> outcome
  | Ask (message, continue) ->
    let* answer = ask ~timeout_ms message in
    complete ~timeout_ms (continue answer)

(* Requests *)

(* A member of a group may delay its answer by 5 s (RFC 7252, section 8.2). *)
let group_wait_ms = 6000

let prepare ?(port = !default_port) ?(query = []) ?accept ?format ?(payload = "") meth address path =
  let options =
    Message.with_strings Message.path (Message.segments path) []
    |> Message.with_number Message.format (Option.map number_of_format format)
    |> Message.with_strings Message.query query
    |> Message.with_number Message.accept (Option.map number_of_format accept)
  in
  if start () <> Opened then raise (Riot_handle.Busy "Coap: the port is taken");
  Loop.start ();
  { Message.kind = (if Riot_ipv6.is_multicast address then Non_confirmable else Confirmable);
    code = code_of_method meth; id = 0; token = ""; options; payload; peer = { address; port };
    local = String.make 18 '\000'; multicast = false; truncated = false }

(* A request other than GET, from its first block until the last of its response. *)
type operation = { request : Message.t; mutable tag : int; mutable is_active : bool; uploads : bool }

let operations = ref []

(* The waiter's poller may have had its turn, so the loop must turn again. *)
let wake = Alarm.make ()

let end_operation operation =
  operation.is_active <- false;
  if operation.uploads then Alarm.set wake ~ms:0

(* A server tells one client's transfers apart by their Request-Tag (RFC 9175, section 3). Many know
   no such option, and ours has room for few, so an upload also waits for the one before it. A
   handler cannot, since that one would not go on meanwhile. *)
let operate ~timeout_ms ~uploads (request : Message.t) f =
  let is_beside other = other.is_active && Message.same_peer other.request.peer request.peer in
  let is_clear () = not (List.exists (fun other -> is_beside other && other.uploads) !operations) in
  let path = Message.strings Message.path in
  let rec free_tag tag =
    let has_it other = is_beside other && other.tag = tag && List.equal String.equal (path other.request) (path request) in
    if List.exists has_it !operations then free_tag (tag + 1) else tag
  in
  let run operation =
    operation.tag <- free_tag 0;
    operations := operation :: List.filter (fun other -> other.is_active) !operations;
    operation.is_active <- true;
    let tag = if operation.tag = 0 then None else Some operation.tag in
    f { request with options = Message.with_number Message.request_tag tag request.options }
  in
  if uploads && not (Loop.in_handler () || wait_until ~timeout_ms is_clear) then Error `Timeout
  else
    let operation = { request = { request with payload = "" }; tag = 0; is_active = false; uploads } in
    Riot_handle.protect ~finally:end_operation operation run

let request ?timeout_ms ?port ?query ?accept ?format ?payload ?(block_size = 256)
    ?(max_body = 8192) meth address path =
  Message.check_block_size block_size;
  let request = prepare ?port ?query ?accept ?format ?payload meth address path in
  let default = if request.kind = Confirmable then Message.longest_wait_ms else group_wait_ms in
  let timeout_ms = Option.value timeout_ms ~default in
  let uploads = String.length request.payload > block_size in
  let perform request =
    let* first =
      if uploads then upload ~timeout_ms request ~offset:0 ~size:block_size else ask ~timeout_ms request
    in
    complete ~timeout_ms (download ~max_body request first)
  in
  if meth = `Get && not uploads then perform request else operate ~timeout_ms ~uploads request perform

(* Observations *)

type observation = {
  mutable registration : exchange option;
  mutable fetch : (exchange * (Message.t -> step)) option;  (** Of a large state's next block. *)
  mutable is_last : bool;  (** The server sends no state after this one. *)
  mutable is_waiting : bool;  (** For an answer, so that the alarm means a time-out. *)
  alarm : Alarm.t;
}

(* The pause after a failure, and the patience with a state that has outlived its Max-Age. *)
let grace_ms = 10_000

let observe ?port ?query ?accept ?(max_body = 8192) address path f =
  let request = prepare ?port ?query ?accept `Get address path in
  let options = Message.with_number Message.observe (Some 0) request.options in
  (* Under a new token the server would count this observer twice (RFC 7641, section 3.3.1). *)
  let token = Message.fresh_token () in
  let t = { registration = None; fetch = None; is_last = false; is_waiting = false; alarm = Alarm.make () } in
  let handler = { Loop.stop = ignore } in
  let end_fetch () =
    (match t.fetch with Some (exchange, _) -> close_exchange exchange | None -> ());
    t.fetch <- None
  in
  let close () =
    end_fetch ();
    (match t.registration with Some exchange -> close_exchange exchange | None -> ());
    t.registration <- None;
    Alarm.clear t.alarm
  in
  let register_in ms =
    t.is_waiting <- false;
    Alarm.set t.alarm ~ms
  in
  (* These give what there is to tell [f]. *)
  let rec send ?token message keep =
    let exchange = make_exchange ?token message in
    keep exchange;
    match send_on exchange message with
    | Ok false -> register_in 100; None
    | Ok true ->
      t.is_waiting <- true;
      Alarm.set t.alarm ~ms:Message.longest_wait_ms;
      None
    | Error error -> advance (Done (Error error))
  and advance step =
    end_fetch ();
    match step with
    | Ask (message, continue) -> send message (fun exchange -> t.fetch <- Some (exchange, continue))
    | Done (Error _ as failure) ->
      close ();
      register_in grace_ms;
      Some failure
    | Done (Ok response as state) ->
      let seconds = Option.value response.max_age ~default:60 and news = Some state in
      if t.is_last then Loop.cancel handler
      else register_in ((1000 * if seconds < 86_400 then seconds else 86_400) + grace_ms);
      news
  in
  let on_answer exchange continue =
    advance (Result.fold (take_answer exchange) ~ok:continue ~error:(fun e -> Done (Error e)))
  in
  let on_state message =
    t.is_last <- Option.is_none (Message.number Message.observe message);
    download ~max_body request message
  in
  let step () =
    match (t.fetch, t.registration) with
    | Some (exchange, continue), _ when has_answer exchange -> on_answer exchange continue
    | None, Some exchange when has_answer exchange -> on_answer exchange on_state
    | _ when Alarm.is_set t.alarm -> None
    | _ when t.is_waiting -> advance (Done (Error `Timeout))
    | _ ->
      close ();
      send ~token { request with options } (fun exchange -> t.registration <- Some exchange)
  in
  let poll () =
    match Loop.call step () with
    | None -> false
    | Some outcome -> Loop.call f outcome; true
    | exception (Out_of_memory | Stack_overflow) ->
      (* A state may be lost, so it is asked for anew. *)
      ignore (Riot_reserve.release ());
      Message.count_overflow ();
      close ();
      register_in grace_ms;
      false
  in
  let poller = Loop.poll_in_reserve poll in
  handler.stop <- (fun () -> Loop.cancel poller; close ());
  register_in 0;
  handler
