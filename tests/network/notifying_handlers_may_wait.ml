(* A request that comes while a handler waits, in the making of a notification, is not overlooked. *)

open Riot
open Wire

let is_notifying = ref false

let get _ =
  if !is_notifying then begin
    is_notifying := false;
    send (message ~token:"other" 1 []);
    Udp.with_ (fun silent -> ignore (Udp.receive ~timeout_ms:50 silent))
  end;
  Coap.content "state"

let () =
  let serving = Coap.serve [ Coap.resource "/" ~observable:true ~get ] and observer = Udp.bind () in
  Result.get_ok (Udp.send observer server (encode (message 1 [ (6, "") ])));
  Timer.sleep_ms 100;
  Udp.close observer;
  is_notifying := true;
  Coap.notify "/";
  let since = Timer.now_ms () in
  show "meanwhile" (receive ~timeout_ms:5000 ());
  assert (Int64.sub (Timer.now_ms ()) since < 1000L);
  Event.cancel serving
