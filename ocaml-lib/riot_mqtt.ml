module Errand = Riot_errand
module Handle = Riot_handle
module Loop = Riot_loop
module Packet = Riot_mqtt_packet
module Session = Riot_mqtt_session

type t = { session : Session.t; poller : Loop.handler }
type error = [ Session.error | `Invalid ]
type will = Packet.will = { topic : string; message : string; qos : int; retain : bool }

let string_of_error = function
  | #Riot_link.error as error -> Riot_link.string_of_error error
  | `Denied -> "denied by the broker"
  | `Unavailable -> "the broker is unavailable"
  | `Invalid -> "not a valid topic or text"

let check_qos qos = if qos <> 0 && qos <> 1 then invalid_arg "Mqtt: the QoS is 0 or 1"
let is_connected t = Session.is_connected t.session

let close t =
  Loop.cancel t.poller;
  Session.close t.session

(* The client's handler *)

let serve (session : Session.t) () =
  Session.advance session ~eager:false;
  let offer (topic, payload) (it : Session.subscription) =
    if it.is_wanted && (not (Session.is_closed session)) && Packet.matches ~filter:it.filter topic then
      it.deliver ~topic payload
  in
  Option.iter (fun message -> List.iter (offer message) session.subscriptions) (Session.take_message session);
  true

let has_mail (session : Session.t) = not (Queue.is_empty session.inbox)

(* Waiting. The waiter drives the session too, since the client's handler cannot run within another. *)

let await (session : Session.t) ~due is_over =
  let eager = Loop.in_handler () in
  let is_over () = is_over () || Session.is_closed session in
  let ready () = is_over () || Session.ready session ~eager in
  let rec go () =
    Session.advance session ~eager;
    let left = Errand.left due and next = Errand.left session.due in
    if left > 0 && not (is_over ()) then begin
      if not (ready ()) then Loop.park_until ready (if next < 0 then 0 else if next < left then next else left)
      else if not eager then Loop.sleep_ms 0;
      go ()
    end
  in
  if has_mail session && not eager then Loop.sleep_ms 0;
  go ();
  if Session.is_closed session then raise (Handle.Closed "Mqtt")

let failed (session : Session.t) =
  match session.failure with Some (#Session.error as error) -> Error error | None -> Error `Timeout

let ask (session : Session.t) ~timeout_ms (request : Session.request) =
  let is_settled () = request.progress == Granted || request.progress == Denied in
  (* One that is given up counts as settled, and leaves the list when the next is added. *)
  let give_up () = if not (is_settled ()) then request.progress <- Denied in
  let is_open (other : Session.request) = other.progress == Unsent || other.progress == Sent in
  (* No message is handled within a handler, so an answer behind a full inbox would never be read. *)
  let is_jammed () = request.id > 0 && request.progress == Sent && Session.is_inbox_full session && Loop.in_handler () in
  Handle.protect ~finally:give_up () @@ fun () ->
  session.requests <- List.filter is_open session.requests @ [ request ];
  await session ~due:(Errand.due_in timeout_ms) (fun () -> is_settled () || is_jammed ());
  session.requests <- List.filter (fun other -> other != request) session.requests;
  match request.progress with
  | Granted -> Ok ()
  | Denied -> Error `Denied
  | Unsent | Sent -> if is_jammed () then Error `No_memory else failed session

(* Connecting *)

let create ?port ?tls ?login ?will ?(keep_alive_s = 60) ?(timeout_ms = 10_000) ?(max_message = 4096)
    ~client_id host =
  let port = match (port, tls) with Some port, _ -> port | None, Some _ -> 8883 | None, None -> 1883 in
  if port < 1 || port > 0xffff || keep_alive_s < 1 || keep_alive_s > 0xffff then
    invalid_arg "Mqtt: the port and the keep-alive are 1 to 65535";
  if timeout_ms < 1 || max_message < 64 then invalid_arg "Mqtt: the time-out or max_message is too small";
  let fits bytes = String.length bytes <= 0xffff in
  let holds f = Option.fold ~none:true ~some:f in
  if
    holds (fun will -> check_qos will.qos; Packet.is_topic will.topic && fits will.message) will
    && holds (fun (name, password) -> Packet.is_text name && fits password) login
    && Packet.is_text client_id
  then begin
    let session =
      Session.make ?tls:(Option.map Riot_tls.layer tls) host ~port ~timeout_ms ~max_message
        ~hello:(Packet.connect ~client_id ~keep_alive_s ?login ?will ())
        ~keep_alive_ms:(keep_alive_s * 1000)
    in
    let ready () = has_mail session || Session.ready session ~eager:false in
    Some { session; poller = Loop.poll ~ready (serve session) }
  end
  else None

let start ?port ?tls ?login ?will ?keep_alive_s ?timeout_ms ?max_message ~client_id host =
  match create ?port ?tls ?login ?will ?keep_alive_s ?timeout_ms ?max_message ~client_id host with
  | Some t -> t
  | None -> invalid_arg "Mqtt.start: the client's id, the login or the will is not valid"

let connect ?port ?tls ?login ?will ?keep_alive_s ?timeout_ms ?max_message ~client_id host =
  match create ?port ?tls ?login ?will ?keep_alive_s ?timeout_ms ?max_message ~client_id host with
  | None -> Error `Invalid
  | Some ({ session; _ } as t) -> (
    (* The attempt has a time-out of its own. *)
    match await session ~due:(Errand.due_in max_int) (fun () -> is_connected t || session.failure != None) with
    | () when is_connected t -> Ok t
    | () -> close t; failed session
    | exception e -> close t; raise e)

(* Messages *)

let publish { session; _ } ?(qos = 0) ?(retain = false) ?(timeout_ms = session.timeout_ms) ~topic payload =
  check_qos qos;
  if not (Packet.is_topic topic) then Error `Invalid
  else
    let id = if qos = 0 then 0 else Session.fresh_id session in
    ask session ~timeout_ms { id; packet = Packet.publish ~id ~retain ~topic payload; progress = Unsent }

let subscribe { session; _ } ?(qos = 0) filter deliver =
  check_qos qos;
  if not (Packet.is_filter filter) then Error `Invalid
  else begin
    let id = Session.fresh_id session and is_returned = ref false in
    let request = { Session.id; packet = Session.subscribe_packet session ~id ~qos filter; progress = Unsent } in
    let it = { Session.filter; qos; deliver; is_wanted = true; request } in
    let handler = { Loop.stop = (fun () -> it.is_wanted <- false; session.has_unwanted <- true) } in
    Handle.protect ~finally:(fun () -> if not !is_returned then Loop.cancel handler) () @@ fun () ->
    session.subscriptions <- session.subscriptions @ [ it ];
    let outcome = Result.map (fun () -> handler) (ask session ~timeout_ms:session.timeout_ms request) in
    is_returned := Result.is_ok outcome;
    outcome
  end
