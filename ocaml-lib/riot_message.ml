module Loop = Riot_loop
module Reserve = Riot_reserve

external first_channel : unit -> int = "riot_message_channel"
external take : unit -> string = "riot_message_take"
external offer : int -> bool -> bool = "riot_message_offer"
external is_asked : int -> bool = "riot_message_is_asked"
external question : unit -> string = "riot_message_question"
external reply : string -> unit = "riot_message_answer"

type listener = { mutable channel : int; mutable deliver : string -> unit }

let listeners = ref []
let no_channel = -1
let has_message () = first_channel () >= 0

(* All channels share one queue, so whichever handler is polled delivers to them all. *)
let deliver_first () =
  let channel = first_channel () in
  let message = take () in
  let rec deliver ~heard = function
    | [] -> if not heard then Loop.lose 1
    | listener :: rest when listener.channel = channel ->
      listener.deliver message;
      deliver ~heard:true rest
    | _ :: rest -> deliver ~heard rest
  in
  deliver ~heard:false !listeners;
  true

(* This and [answer] make their handler first, since nothing may fail once the poller is there. *)
let listen ~channel deliver =
  let listener = { channel; deliver } and poller = ref { Loop.stop = ignore } in
  let all = List.filter (fun other -> other.channel <> no_channel) !listeners @ [ listener ] in
  let stop () = listener.channel <- no_channel; listener.deliver <- ignore; !poller.stop () in
  let handler = { Loop.stop } in
  poller := Loop.poll ~ready:has_message deliver_first;
  listeners := all;
  handler

let answer ~channel f =
  let poller = ref { Loop.stop = ignore } in
  let handler = { Loop.stop = (fun () -> ignore (offer channel false); !poller.stop ()) } in
  poller := Loop.poll ~ready:(fun () -> is_asked channel) (fun () -> reply (f (question ())); true);
  if not (offer channel true) then begin
    let reserve = Reserve.release () in
    !poller.stop ();
    Reserve.restore reserve;
    raise (Riot_handle.Busy "Event.on_ask: the channel has a handler")
  end;
  handler
