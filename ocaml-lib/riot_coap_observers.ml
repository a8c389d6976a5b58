module Alarm = Riot_coap_alarm
module Message = Riot_coap_message
module Task = Riot_task

(* A confirmable notification that awaits its acknowledgement. *)
type flight = { message : Message.t; repetitions : int }

type observer = {
  mutable resource : Riot_coap_resource.t;
  mutable request : Message.t;
  mutable behind : bool;  (** It has not been sent the present state. *)
  mutable verified : bool;
  mutable heard : int;  (** When it last acknowledged. *)
  mutable round_trip : int;
  mutable unconfirmed : int;  (** Notifications since then. *)
  mutable flight : flight option;
  mutable sent : int;  (** When the last notification went out. *)
  mutable pause : int;  (** For how long after that its peer is left alone. *)
  ids : Bytes.t;  (** Of the latest notifications, the newest first. A reset names one. *)
  mutable known_ids : int;
}

type t = {
  send : Message.t -> Message.outcome;
  mutable observers : observer list;  (** The newest is first. *)
  mutable sequence : int;
}

(* Beyond these there is one more place, in which a newcomer can prove itself. *)
let most_verified = 8
let most_ids = 32

(* A notification is confirmable after so many that were not, or after so long. *)
let most_unconfirmed = 8
let confirm_after_ms = 60_000

(* From RFC 7252, section 4.8, and RFC 7641, section 4.5.1. *)
let first_pause_ms = 2000
let most_repetitions = 4
let unknown_round_trip_ms = 3000
let congested_pause_ms = 100

let age since = max_int - Alarm.left ~since max_int

(* The list *)

let make send = { send; observers = []; sequence = 0 }
let drop t gone = t.observers <- List.filter (fun o -> not (gone o)) t.observers
let is_at (message : Message.t) o = Message.same_peer o.request.peer message.peer
let is_named (message : Message.t) o = is_at message o && o.request.token = message.token
let remove t message = drop t (is_named message)
let changed t resource = List.iter (fun o -> if o.resource == resource then o.behind <- true) t.observers

let evict t o =
  let code = Riot_coap_terms.code_of_status `Unavailable and id = Message.fresh_id () in
  let farewell = { o.request with kind = Non_confirmable; code; id; options = [] } in
  drop t (( == ) o);
  Message.count_unless_sent (t.send farewell)

(* One that has missed a notification goes first. Otherwise the newest does, so that a flood of
   registrations displaces only itself. *)
let make_room t =
  let has_missed o = match o.flight with Some flight -> flight.repetitions > 0 | None -> false in
  let unverified = List.filter (fun o -> not o.verified) t.observers in
  match List.filter has_missed unverified @ unverified with
  | o :: _ when List.length t.observers > most_verified -> evict t o
  | _ -> ()

let note_id o id =
  Bytes.blit o.ids 0 o.ids 2 (2 * (most_ids - 1));
  Bytes.set_uint16_le o.ids 0 id;
  if o.known_ids < most_ids then o.known_ids <- o.known_ids + 1

let has_id o id =
  let rec from n = n < o.known_ids && (Bytes.get_uint16_le o.ids (2 * n) = id || from (n + 1)) in
  from 0

let numbered t (message : Message.t) =
  t.sequence <- (t.sequence + 1) land 0xff_ffff;
  { message with options = Message.with_number Message.observe (Some t.sequence) message.options }

let enter t resource request =
  make_room t;
  let now = Task.now () in
  let o =
    { resource; request; behind = false; verified = false; heard = now; unconfirmed = 0;
      round_trip = unknown_round_trip_ms; flight = None; sent = now; pause = 0;
      ids = Bytes.create (2 * most_ids); known_ids = 0 }
  in
  t.observers <- o :: t.observers;
  (* Places are short, so it is time to learn who is there, whether or not anything changes. *)
  if List.length t.observers > most_verified then
    List.iter (fun o -> if not o.verified && Option.is_none o.flight then o.behind <- true) t.observers;
  o

let add t resource (request : Message.t) (response : Message.t) =
  let request = { request with payload = "" } and response = numbered t response in
  let o =
    match List.find_opt (is_named request) t.observers with
    | Some o -> o
    | None -> enter t resource request
  in
  o.resource <- resource;
  o.request <- request;
  (* What is in flight is older than this response. *)
  if Option.is_some o.flight then o.behind <- true;
  if response.kind = Non_confirmable then note_id o response.id;
  response

(* Answers *)

let confirm t o =
  let others = List.filter (fun other -> other.verified && other != o) t.observers in
  let quieter a b = if age a.heard > age b.heard then a else b in
  if List.length others >= most_verified then evict t (List.fold_left quieter (List.hd others) others);
  let elapsed = age o.sent in
  let is_first_try = match o.flight with Some f -> f.repetitions = 0 | None -> false in
  (* After a repetition there is no telling which of the copies was answered. *)
  if is_first_try && elapsed < unknown_round_trip_ms then o.round_trip <- elapsed;
  o.verified <- true;
  o.heard <- Task.now ();
  o.unconfirmed <- 0;
  o.flight <- None;
  o.pause <- 0

let answered t (message : Message.t) =
  let awaits o = match o.flight with Some flight -> flight.message.id = message.id | None -> false in
  if message.kind = Reset then drop t (fun o -> is_at message o && has_id o message.id)
  else Option.iter (confirm t) (List.find_opt (fun o -> is_at message o && awaits o) t.observers)

(* Notifications *)

(* A peer has one notification outstanding at a time, however much it observes. *)
let time_to_turn t o =
  let longest wait other =
    if not (is_at o.request other) then wait
    else if other != o && Option.is_some other.flight then max_int
    else
      let left = Alarm.left ~since:other.sent other.pause in
      if left > wait then left else wait
  in
  if o.behind || Option.is_some o.flight then List.fold_left longest 0 t.observers else max_int

let time_to_next t =
  List.fold_left (fun soonest o -> let ms = time_to_turn t o in if ms < soonest then ms else soonest)
    max_int t.observers

let present_state t respond o =
  o.behind <- false;
  let response : Message.t = respond o.resource o.request in
  (* Whoever registered in another's name must not be able to guess what to acknowledge. *)
  let id = if o.verified then Message.fresh_id () else Message.random 0x1_0000 in
  let must_confirm =
    (not o.verified) || Option.is_some o.flight || o.unconfirmed >= most_unconfirmed
    || age o.heard >= confirm_after_ms
  in
  if not (Message.is_success response) then { response with kind = Non_confirmable; id }
  else { (numbered t response) with kind = (if must_confirm then Confirmable else Non_confirmable); id }

(* A repetition carries the present state, and keeps its count (RFC 7641, section 4.5.2). *)
let take_turn t respond o =
  let was_behind = o.behind in
  let repetitions = match o.flight with Some flight -> flight.repetitions + 1 | None -> 0 in
  try
    let message =
      match o.flight with
      | Some flight when not was_behind -> flight.message
      | _ -> present_state t respond o
    in
    let flight = if message.kind = Confirmable then Some { message; repetitions } else None in
    let pause =
      if message.kind = Confirmable then (first_pause_ms + Message.random (first_pause_ms / 2)) lsl repetitions
      else o.round_trip
    in
    if was_behind then note_id o message.id;
    let outcome = t.send message in
    o.sent <- Task.now ();
    match outcome with
    | Congested ->
      o.behind <- o.behind || was_behind;
      o.pause <- congested_pause_ms
    | Sent when Message.is_success message ->
      o.flight <- flight;
      o.pause <- pause;
      o.unconfirmed <- o.unconfirmed + 1
    | Sent | Too_large | Unreachable ->
      drop t (( == ) o);
      Message.count_unless_sent outcome
  with e ->
    o.behind <- o.behind || was_behind;
    raise e

let notify t respond =
  let visit o =
    match o.flight with
    | _ when not (List.memq o t.observers && time_to_turn t o = 0) -> ()
    | Some { repetitions; _ } when repetitions = most_repetitions ->
      drop t (fun other -> other == o || (is_at o.request other && not other.verified))
    | _ -> take_turn t respond o
  in
  (* Of one peer's observations, the one that has waited longest goes first. *)
  let rec insert o = function
    | first :: rest when age first.sent > age o.sent -> first :: insert o rest
    | rest -> o :: rest
  in
  let if_due due o = if time_to_turn t o = 0 then insert o due else due in
  let due = List.fold_left if_due [] t.observers in
  List.iter visit due;
  due != []
