open Riot
open Wire

let state = ref "0"
let get _ = if !state = "" then Coap.reply `Not_found else Coap.content !state
let put (request : Coap.request) = state := request.payload; Coap.reply `Changed
let serving = Coap.serve [ Coap.resource "/" ~observable:true ~get ~put; Coap.resource "/plain" ~get ]
let register token = send (message ~token 1 [ (6, "") ])

let acknowledges = ref true

let rec all () =
  match receive () with
  | None -> []
  | Some m ->
    if m.kind = "CON" && !acknowledges then send (empty "ACK" m.id);
    m :: all ()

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
  ignore (change "another" "2b");
  let id = (List.hd notifications).id in
  Udp.with_ (fun stranger -> ignore (Udp.send stranger server (encode (empty "RST" id))));
  ignore (change "after a stranger's reset" "2c");
  send (empty "RST" id);
  ignore (change "after a reset of an earlier one" "3");
  ask "deregistered" (message ~token:"b" 1 [ (6, "\001") ]);
  ignore (change "nobody" "4");
  register "c";
  ignore (all ());
  ignore (change "an error is the last notification" "");
  ignore (change "nobody" "5");
  register "d";
  ignore (all ());
  for n = 1 to 10 do
    ignore (change "every so often it must answer" (string_of_int n))
  done

let () =
  Timer.sleep_s 60;
  ignore (change "and after a minute" "6");
  ignore (change "which it did" "7");
  acknowledges := false;
  Timer.sleep_s 100;
  ignore (change "again" "8");
  Timer.sleep_s 3;
  ignore (change "repeated" "9");
  Timer.sleep_s 100;
  ignore (show_all "with the present state, in vain");
  ignore (change "nobody" "10");
  Event.cancel serving
