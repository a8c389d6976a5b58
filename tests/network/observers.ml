open Riot
open Wire

let state = ref "0"
let get _ = if !state = "" then Coap.reply `Not_found else Coap.content !state
let put (request : Coap.request) = state := request.payload; Coap.reply `Changed
let serving = Coap.serve [ Coap.resource "/" ~observable:true ~get ~put; Coap.resource "/plain" ~get ]
let register token = send (message ~token 1 [ (6, "") ])

let rec all () = match receive () with None -> [] | Some m -> m :: all ()

let show_all what =
  let messages = all () in
  print_endline what;
  List.iter (fun m -> Printf.printf "  %s: %s\n" m.token (describe m)) messages;
  messages

let change what value =
  state := value;
  Coap.notify "/";
  show_all what

let () =
  ask "not observable" (message 1 [ (6, ""); (11, "plain") ]);
  List.iter register [ "a"; "b"; "a" ];
  ignore (show_all "registered, one of them twice");
  send (message ~payload:"1" 3 []);
  ignore (show_all "a PUT notifies");
  Coap.notify "/";
  let notifications = change "two changes are one" "2" in
  send (empty "RST" (List.hd notifications).id);
  ignore (change "after a reset" "3");
  ask "deregistered" (message ~token:"b" 1 [ (6, "\001") ]);
  ignore (change "nobody" "4");
  register "c";
  ignore (all ());
  ignore (change "an error is the last notification" "");
  ignore (change "nobody" "5");
  for n = 1 to 8 do
    register (string_of_int n);
    ignore (all ())
  done;
  register "9";
  ignore (show_all "the oldest makes room");
  for n = 2 to 8 do
    send (message ~token:(string_of_int n) 1 [ (6, "\001") ]);
    ignore (all ())
  done

let () =
  Timer.sleep_s 60;
  send (empty "ACK" (List.hd (change "after a minute it must answer" "6")).id);
  ignore (change "and did" "7");
  Timer.sleep_s 100;
  ignore (change "again" "8");
  Timer.sleep_s 100;
  ignore (show_all "repeated in vain");
  ignore (change "nobody" "9");
  Event.cancel serving
