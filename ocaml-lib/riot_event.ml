type handler = Riot_loop.handler

let cancel = Riot_loop.cancel

(* The sources below this are pins. *)
let first_channel = 512

let on_post ~channel f =
  if channel < 0 || channel > 255 then invalid_arg "Event.on_post: channels are 0 to 255";
  Riot_loop.listen ~source:(first_channel + channel) f

let on_bytes ~channel f =
  if channel < 0 || channel > 255 then invalid_arg "Event.on_bytes: channels are 0 to 255";
  Riot_message.listen ~channel f

let on_ask ~channel f =
  if channel < 0 || channel > 255 then invalid_arg "Event.on_ask: channels are 0 to 255";
  Riot_message.answer ~channel f

let lost = Riot_loop.lost
let on_lost f = Riot_loop.on_lost := f
