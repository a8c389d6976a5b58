module Message = Riot_coap_message
module Recent = Riot_coap_recent

type observer = {
  resource : Riot_coap_resource.t;
  request : Message.t;
  mutable behind : bool;
  mutable last_id : int;
  mutable heard : int;  (** When it last showed that it is there. *)
}

(* A confirmable notification. It holds one of gcoap's few buffers, so there is one at a time. *)
type probe = { observer : observer; id : int; sent : int }

type t = {
  mutable observers : observer list;  (** The one that was heard last is first. *)
  mutable probe : probe option;
  mutable sequence : int;
}

let capacity = 8
let probe_after_ms = 60_000
let make () = { observers = []; probe = None; sequence = 0 }
let drop t gone = t.observers <- List.filter (fun observer -> not (gone observer)) t.observers

let remove t (message : Message.t) =
  drop t (fun { request; _ } ->
      request.token = message.token
      && request.peer.port = message.peer.port
      && (request.peer.address :> string) = (message.peer.address :> string))

let add t resource (request : Message.t) =
  remove t request;
  (match List.nth_opt t.observers (capacity - 1) with
   | None -> ()
   | Some { request = oldest; _ } ->
     remove t oldest;
     let code = Riot_coap_terms.code_of_status `Unavailable and id = Message.fresh_id () in
     ignore (Message.send { oldest with kind = Non_confirmable; code; id; options = [] }));
  let request = { request with payload = "" } in
  t.observers <-
    { resource; request; behind = false; last_id = -1; heard = Riot_task.now () } :: t.observers

let numbered t (message : Message.t) =
  t.sequence <- (t.sequence + 1) land 0xff_ffff;
  { message with options = Message.with_number Message.observe (Some t.sequence) message.options }

let changed t resource =
  List.iter (fun o -> if o.resource == resource then o.behind <- true) t.observers

let answered t (message : Message.t) =
  let rejected = message.kind = Reset in
  if rejected then drop t (fun observer -> observer.last_id = message.id);
  match t.probe with
  | Some { observer; id; _ } when id = message.id ->
    t.probe <- None;
    observer.heard <- Riot_task.now ();
    let it, others = List.partition (( == ) observer) t.observers in
    t.observers <- (if rejected then others else it @ others)
  | _ -> ()

let expire_probe t =
  match t.probe with
  | Some { observer; sent; _ } when not (Recent.within ~ms:Message.longest_wait_ms sent) ->
    t.probe <- None;
    drop t (( == ) observer)
  | _ -> ()

let send t observer (message : Message.t) =
  let id = Message.fresh_id () in
  observer.last_id <- id;
  let is_due = Option.is_none t.probe && not (Recent.within ~ms:probe_after_ms observer.heard) in
  if is_due && Message.send { message with kind = Confirmable; id } = Sent then
    t.probe <- Some { observer; id; sent = Riot_task.now () }
  else if Message.send { message with kind = Non_confirmable; id } = Unreachable then
    drop t (( == ) observer)

let notify t respond =
  expire_probe t;
  let update observer =
    observer.behind <- false;
    let response : Message.t = respond observer.resource observer.request in
    let goes_on = Message.is_success response in
    send t observer (if goes_on then numbered t response else response);
    if not goes_on then drop t (( == ) observer)
  in
  let behind = List.filter (fun observer -> observer.behind) t.observers in
  List.iter update behind;
  behind != []
