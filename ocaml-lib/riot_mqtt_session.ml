module Errand = Riot_errand
module Link = Riot_link
module Packet = Riot_mqtt_packet
module Reserve = Riot_reserve
module Task = Riot_task

external random : unit -> int = "riot_dns_id"

type error = [ Link.error | `Denied | `Unavailable ]
type progress = Unsent | Sent | Granted | Denied
type request = { id : int; packet : string; mutable progress : progress }

type subscription = {
  filter : string;
  qos : int;
  deliver : topic:string -> string -> unit;
  mutable is_wanted : bool;
  request : request;
}

type connection = {
  link : Link.t;
  reader : Packet.reader;
  mutable is_accepted : bool;
  mutable sending : request;
  mutable sent : int;
  mutable chores : string;  (* The session's own packets, which go next. *)
  mutable owed : string;  (* Acknowledgements, which wait for an empty inbox so that the broker does. *)
  mutable awaits_answer : bool;  (* Then [due] is its time-out, and otherwise [ping_at]. *)
  mutable ping_at : int;
}

type attempt = { finally : unit -> unit; ends : int; mutable errand : Link.dialled }
type phase = Resting | Dialling of attempt | Talking of connection | Closed

type t = {
  dial : due:int -> (unit -> unit) * (unit -> Link.dialled);
  hello : string;
  keep_alive_ms : int;
  timeout_ms : int;
  max_message : int;
  alarm : Task.t;
  inbox : (string * string) Queue.t;
  mutable inbox_bytes : int;
  mutable phase : phase;
  mutable due : int;
  mutable pause_ms : int;
  mutable failure : error option;
  mutable last_id : int;
  mutable requests : request list;
  mutable subscriptions : subscription list;
  mutable has_unwanted : bool;
}

exception Refused of error

let shortest_pause_ms = 250
let longest_pause_ms = 60_000
let inbox_room = 8192

(* A broker that sends without reading is not read from while so many bytes of chores wait. *)
let chores_room = 256

let make ?tls host ~port ~hello ~keep_alive_ms ~timeout_ms ~max_message =
  let dial ~due = Link.dial (fun ~finally start -> (finally, start)) ?tls ~due host ~port in
  { dial; hello; keep_alive_ms; timeout_ms; max_message; alarm = Task.make ignore;
    inbox = Queue.create (); inbox_bytes = 0; phase = Resting; due = Task.now ();
    pause_ms = shortest_pause_ms; failure = None; last_id = 0; requests = []; subscriptions = [];
    has_unwanted = false }

let is_connected t = match t.phase with Talking c -> c.is_accepted | _ -> false
let is_closed t = t.phase == Closed

let rec fresh_id t =
  t.last_id <- (t.last_id mod 0xffff) + 1;
  if List.exists (fun request -> request.id = t.last_id) t.requests then fresh_id t else t.last_id

let is_wanted t ?(qos = 0) filter =
  List.exists (fun it -> it.is_wanted && it.qos >= qos && it.filter = filter) t.subscriptions

let subscribe_packet t ~id ~qos filter = Packet.subscribe ~id ~qos:(if is_wanted t ~qos:1 filter then 1 else qos) filter

(* The inbox *)

let cost (topic, payload) = String.length topic + String.length payload + 48

let is_inbox_full t = t.inbox_bytes >= inbox_room

let take_message t =
  let message = Queue.take_opt t.inbox in
  (match message with Some it -> t.inbox_bytes <- t.inbox_bytes - cost it | None -> ());
  message

(* Talking *)

let expect_answer t c =
  if not c.awaits_answer then t.due <- Errand.due_in t.timeout_ms;
  c.awaits_answer <- true

let add_chore c packet = c.chores <- c.chores ^ packet
let chore packet = { id = 0; packet; progress = Sent }
let left_to_send c = String.length c.sending.packet - c.sent
let is_unsent request = request.progress == Unsent
let is_listening t c ~eager = Queue.is_empty t.inbox || (eager && c.awaits_answer && not (is_inbox_full t))
let is_reading t c ~eager = is_listening t c ~eager && String.length c.chores < chores_room
let must_acknowledge t c = String.length c.owed > 0 && Queue.is_empty t.inbox

let acknowledge c =
  add_chore c c.owed;
  c.owed <- ""

let has_more_to_send t c =
  left_to_send c > 0 || c.chores <> "" || (c.is_accepted && List.exists is_unsent t.requests)

let rec send t c =
  c.sent <- c.sent + c.link.write c.sending.packet c.sent (left_to_send c);
  if left_to_send c = 0 && c.link.is_flushed () then begin
    if c.sending.id = 0 then c.sending.progress <- Granted;
    if has_more_to_send t c then begin
      let next = if c.chores <> "" then chore c.chores else List.find is_unsent t.requests in
      c.sending <- next;
      c.sent <- 0;
      c.chores <- "";
      next.progress <- Sent;
      if next.id > 0 then expect_answer t c;
      send t c
    end
  end

let hear t c (packet : Packet.t) =
  (match packet with
  | Connected 0 when not c.is_accepted ->
    let renew it =
      if it.is_wanted && it.request.progress == Granted then
        add_chore c (subscribe_packet t ~id:(fresh_id t) ~qos:it.qos it.filter)
    in
    List.iter renew t.subscriptions;
    c.is_accepted <- true;
    c.ping_at <- Errand.due_in t.keep_alive_ms;
    t.failure <- None
  | Connected code when not c.is_accepted ->
    raise (Refused (if code = 1 || code = 3 then `Unavailable else `Denied))
  | Message { id; content } when c.is_accepted -> (
    if id > 0 then c.owed <- c.owed ^ Packet.acknowledge id;
    match (t.subscriptions, content) with
    (* So a program that never subscribes has no code for the inbox. *)
    | [], _ -> acknowledge c
    | _, Some message ->
      Queue.add message t.inbox;
      t.inbox_bytes <- t.inbox_bytes + cost message
    | _, None ->
      (* It is too long. The broker would not send it again, and would hold others back for it. *)
      Riot_loop.lose 1;
      acknowledge c)
  | Answer { id; is_granted } when c.is_accepted ->
    let asked = List.filter (fun request -> id > 0 && request.id = id && request.progress == Sent) t.requests in
    List.iter (fun request -> request.progress <- (if is_granted then Granted else Denied)) asked;
    (* Only now, so that a broker that accepts and then fails is not called on ever faster. *)
    if id = 0 || asked != [] then t.pause_ms <- shortest_pause_ms
    else if not is_granted then raise (Refused `Denied);
    c.ping_at <- Errand.due_in t.keep_alive_ms
  | _ -> raise (Link.Broken `Malformed));
  c.awaits_answer <- false;
  t.due <- c.ping_at;
  if List.exists (fun request -> request.id > 0 && request.progress == Sent) t.requests then expect_answer t c

(* It reads one packet at most, so that its waiter sees an answer before any failure after it. *)
let rec receive t c ~reads =
  if reads > 0 && c.link.ready ~reading:true ~writing:false then
    match Packet.read c.reader c.link.read with
    | Some packet -> hear t c packet
    | None -> receive t c ~reads:(reads - 1)

let unsubscribe t c =
  let leave it =
    if not (is_wanted t it.filter) then add_chore c (Packet.unsubscribe ~id:(fresh_id t) it.filter)
  in
  if c.is_accepted then List.iter leave t.subscriptions;
  t.subscriptions <- List.filter (fun it -> it.is_wanted) t.subscriptions;
  t.has_unwanted <- false

let talk t c ~eager =
  if is_reading t c ~eager then receive t c ~reads:64;
  if t.has_unwanted then unsubscribe t c;
  if must_acknowledge t c then acknowledge c;
  if Errand.left t.due <= 0 then begin
    (* The answer may lie unread while slow handlers work through the inbox. *)
    if c.awaits_answer && is_listening t c ~eager then raise (Link.Broken `Timeout);
    c.awaits_answer <- false;
    add_chore c Packet.ping;
    c.ping_at <- Errand.due_in t.keep_alive_ms;
    expect_answer t c
  end;
  send t c

(* Connecting *)

let dial t (attempt : attempt) =
  (match attempt.errand with
  | Wait { until; ready; next } when Errand.left until <= 0 || ready () -> attempt.errand <- next ()
  | _ -> ());
  match attempt.errand with
  | Wait { until; _ } -> t.due <- until
  | Done (Error error) -> raise (Link.Broken error)
  | Done (Ok link) ->
    t.phase <-
      Talking
        { link; reader = Packet.reader ~limit:t.max_message; is_accepted = false; sending = chore t.hello;
          sent = 0; chores = ""; owed = ""; awaits_answer = true; ping_at = 0 };
    t.due <- attempt.ends;
    attempt.finally ()

let hang_up t ~next =
  let reserve = Reserve.release () in
  (match t.phase with
  | Dialling { finally; errand; _ } -> (
    finally ();
    match errand with Done (Ok link) -> link.close () | _ -> ())
  | Talking c -> c.link.close ()
  | Resting | Closed -> ());
  t.phase <- next;
  Task.unschedule t.alarm;
  Reserve.restore reserve

let fail t error =
  hang_up t ~next:Resting;
  t.due <- Errand.due_in (t.pause_ms - (random () mod (t.pause_ms / 2)));
  t.pause_ms <- (if t.pause_ms > longest_pause_ms / 2 then longest_pause_ms else 2 * t.pause_ms);
  List.iter (fun request -> if request.progress == Sent then request.progress <- Unsent) t.requests;
  t.failure <- Some error

let ready t ~eager =
  match t.phase with
  | Closed -> false
  | _ when Errand.left t.due <= 0 -> true
  | Resting -> false
  | Dialling { errand = Wait { ready; _ }; _ } -> ready ()
  | Dialling _ -> true
  | Talking c ->
    t.has_unwanted || must_acknowledge t c
    || c.link.ready ~reading:(is_reading t c ~eager) ~writing:(has_more_to_send t c)

let advance t ~eager =
  (try
     match t.phase with
     | Resting when Errand.left t.due <= 0 ->
       let ends = Errand.due_in t.timeout_ms in
       let finally, start = t.dial ~due:ends in
       t.phase <- Dialling { finally; ends; errand = Errand.pause ~ms:0 start }
     | Dialling attempt -> dial t attempt
     | Talking c -> talk t c ~eager
     | Resting | Closed -> ()
   with
  | Link.Broken error -> fail t (error :> error)
  | Refused error -> fail t error
  | Out_of_memory -> fail t `No_memory);
  let reserve = Reserve.release () in
  if not (is_closed t) then Task.schedule t.alarm ~due:t.due;
  Reserve.restore reserve

(* Without the farewell the broker would publish the will. If the socket has no room for it yet, a
   handler sends it and then closes the socket. *)
let take_leave t c =
  let text = String.sub c.sending.packet c.sent (left_to_send c) ^ Packet.disconnect in
  let scrap = Bytes.create 64 and sent = ref 0 and until = Errand.due_in t.timeout_ms in
  (* A socket that is closed with unread bytes is reset, and the broker may then miss the farewell. *)
  let rec drain reads = if reads > 0 && c.link.read scrap 0 64 > 0 then drain (reads - 1) in
  let is_over () =
    try
      drain 256;
      sent := !sent + c.link.write text !sent (String.length text - !sent);
      (!sent = String.length text && c.link.is_flushed ()) || Errand.left until <= 0
    with Link.Broken _ | Out_of_memory -> true
  in
  let ready () = c.link.ready ~reading:true ~writing:true in
  let rec next () = if is_over () then Errand.Done () else Wait { until; ready; next } in
  if not (is_over ()) then begin
    ignore (Errand.in_background ~finally:c.link.close next ignore);
    t.phase <- Closed
  end

let close t =
  (try match t.phase with Talking c when c.is_accepted -> take_leave t c | _ -> ()
   with Out_of_memory | Stack_overflow -> ());
  hang_up t ~next:Closed;
  Queue.clear t.inbox
