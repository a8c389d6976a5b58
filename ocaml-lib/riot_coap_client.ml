open Riot_coap_terms
module Loop = Riot_loop
module Message = Riot_coap_message
module Recent = Riot_coap_recent
module Task = Riot_task

type error = [ `Timeout | `Reset | `Unreachable | `Too_large | `Bad_response ]

external start : unit -> Riot_handle.status = "riot_coap_start"
external fresh_token : unit -> string = "riot_coap_token"
external abandon : Riot_ipv6.endpoint -> string -> unit = "riot_coap_abandon"

let default_port = ref 5683
let ( let* ) = Result.bind

(* Single messages *)

type exchange = {
  sent : Message.t;
  mutable unread : Message.t option;
  mutable newest : (int * int) option;  (** The last Observe number, and when it came. *)
}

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
  match Message.take ~for_server:false with
  | None -> ()
  | Some message ->
    let answers { sent; _ } =
      if message.kind = Reset then sent.id = message.id else sent.token = message.token
    in
    Option.iter (fun exchange -> receive exchange message) (List.find_opt answers !exchanges);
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

let open_exchange message =
  sort_arrivals ();
  let sent = { message with Message.id = Message.fresh_id (); token = fresh_token () } in
  match Message.send sent with
  | Sent ->
    let exchange = { sent; unread = None; newest = None } in
    exchanges := exchange :: !exchanges;
    Ok (Some exchange)
  | Congested -> Ok None
  | Too_large -> Error `Too_large
  | Unreachable -> Error `Unreachable

let close_exchange exchange =
  exchanges := List.filter (( != ) exchange) !exchanges;
  abandon exchange.sent.peer exchange.sent.token

let rec ask ~timeout_ms message =
  let* exchange = open_exchange message in
  match exchange with
  | Some exchange ->
    Riot_handle.protect ~finally:close_exchange exchange (fun exchange ->
        let ready () = has_answer exchange in
        ignore (Loop.await ~timeout_ms ~wait:(Loop.park_until ready) ready);
        take_answer exchange)
  | None when timeout_ms <= 0 -> Error `Timeout
  | None ->
    let since = Task.now () in
    Loop.sleep_ms 10;
    ask ~timeout_ms:(timeout_ms - (Task.now () - since)) message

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
  let etag = Message.strings Message.etag in
  let rec from received blocks (message : Message.t) =
    let length = String.length message.payload and blocks = message.payload :: blocks in
    match Message.block Message.block2 message with
    | _ when received + length > max_body -> Done (Error `Too_large)
    | None when received = 0 || not (Message.is_success message) ->
      Done (Ok (response_of message message.payload))
    | _ when not (List.equal String.equal (etag first) (etag message)) ->
      if attempts = 1 || request.code <> code_of_method `Get then Done (Error `Bad_response)
      else Ask (request, download ~attempts:(attempts - 1) ~max_body request)
    | Some { offset; more = false; _ } when offset = received ->
      Done (Ok (response_of first (String.concat "" (List.rev blocks))))
    | Some { offset; size; _ } when offset = received && length = size ->
      let next = { Message.offset = offset + size; more = false; size } in
      Ask (with_block Message.block2 next request, from next.offset blocks)
    | _ -> Done (Error `Bad_response)
  in
  from 0 [] first

let rec complete ~timeout_ms = function
  | Done outcome -> outcome
  | Ask (message, continue) ->
    let* answer = ask ~timeout_ms message in
    complete ~timeout_ms (continue answer)

(* Requests *)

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

let request ?timeout_ms ?port ?query ?accept ?format ?payload ?(block_size = 256)
    ?(max_body = 8192) meth address path =
  Message.check_block_size block_size;
  let request = prepare ?port ?query ?accept ?format ?payload meth address path in
  let default = if request.kind = Confirmable then Message.longest_wait_ms else 5000 in
  let timeout_ms = Option.value timeout_ms ~default in
  let* first =
    if String.length request.payload <= block_size then ask ~timeout_ms request
    else upload ~timeout_ms request ~offset:0 ~size:block_size
  in
  complete ~timeout_ms (download ~max_body request first)

(* Observations *)

type observation = {
  mutable registration : exchange option;
  mutable fetch : (exchange * (Message.t -> step)) option;  (** Of a large state's next block. *)
  mutable is_last : bool;  (** The server sends no state after this one. *)
  mutable alarm : Loop.handler;
}

(* The pause after a failure, and the patience with a state that has outlived its Max-Age. *)
let grace_ms = 10_000

let observe ?port ?query ?accept ?(max_body = 8192) address path f =
  let request = prepare ?port ?query ?accept `Get address path in
  let options = Message.with_number Message.observe (Some 0) request.options in
  let t = { registration = None; fetch = None; is_last = false; alarm = { stop = ignore } } in
  let handler = { Loop.stop = ignore } in
  let set_alarm ms action =
    Loop.cancel t.alarm;
    t.alarm <- Riot_timer.after ~ms action
  in
  let end_fetch () =
    Option.iter (fun (exchange, _) -> close_exchange exchange) t.fetch;
    t.fetch <- None
  in
  let close () =
    end_fetch ();
    Option.iter close_exchange t.registration;
    t.registration <- None;
    Loop.cancel t.alarm
  in
  let rec send message keep =
    match open_exchange message with
    | Ok None -> set_alarm 100 register
    | Ok (Some exchange) ->
      keep exchange;
      set_alarm Message.longest_wait_ms (fun () -> advance (Done (Error `Timeout)))
    | Error error -> advance (Done (Error error))
  and register () =
    close ();
    send { request with options } (fun exchange -> t.registration <- Some exchange)
  and advance step =
    end_fetch ();
    match step with
    | Ask (message, continue) -> send message (fun exchange -> t.fetch <- Some (exchange, continue))
    | Done (Error _ as failure) ->
      close ();
      set_alarm grace_ms register;
      f failure
    | Done (Ok response) ->
      let seconds = Option.value response.max_age ~default:60 in
      if t.is_last then Loop.cancel handler
      else set_alarm ((1000 * if seconds < 86_400 then seconds else 86_400) + grace_ms) register;
      f (Ok response)
  in
  let on_answer exchange continue =
    has_answer exchange
    && (advance (Result.fold (take_answer exchange) ~ok:continue ~error:(fun e -> Done (Error e)));
        true)
  in
  let on_state message =
    t.is_last <- Option.is_none (Message.number Message.observe message);
    download ~max_body request message
  in
  let poll () =
    match (t.fetch, t.registration) with
    | Some (exchange, continue), _ -> on_answer exchange continue
    | None, Some exchange -> on_answer exchange on_state
    | None, None -> false
  in
  let poller = Loop.poll poll in
  handler.stop <- (fun () -> Loop.cancel poller; close ());
  set_alarm 0 register;
  handler
