open Riot
open Wire

let calls = ref 0
let letters = ref "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJ"
let counted _ = incr calls; Coap.reply `Created ~body:(string_of_int !calls)

let inspect { Coap.query; accept; payload_format; payload; peer } =
  assert (peer = { server with port = Udp.port socket });
  assert (accept = Some `Cbor && payload_format = Some (`Other 1000));
  Coap.reply (`Other 429) ~max_age:0 ~body:(String.concat "&" (payload :: query))

exception Broken of int

let resources =
  [ Coap.resource "/" ~get:(fun _ -> Coap.content ~format:`Json "{}") ~post:inspect;
    Coap.resource "/a b/c>" ~observable:true ~attributes:[ ("title", "\"x\",\\"); ("ct", "0") ];
    Coap.resource "/count" ~post:counted;
    Coap.resource "/raise" ~get:(fun _ -> raise (Broken 7)) ~put:(fun _ -> Coap.reply (`Other 99));
    Coap.resource "/slow" ~get:(fun _ -> Timer.sleep_ms 100; Coap.content "done");
    Coap.resource "/text" ~get:(fun _ -> Coap.content !letters)
      ~post:(fun request -> Coap.content (String.uppercase_ascii request.payload)) ]

let root = message 1 []
let path name = (11, name)

let () =
  Check.refused (fun () -> Coap.resource "led");
  Check.refused (fun () -> Coap.resource "/" ~attributes:[ ("a;b", "") ]);
  Check.refused (fun () -> Coap.serve (resources @ [ Coap.resource "/slow" ]));
  Check.refused (fun () -> Coap.serve ~block_size:100 []);
  ask "before serving" root

let serving = Coap.serve ~block_size:32 ~max_payload:40 resources

let () =
  Check.refused (fun () -> Coap.serve []);
  Check.refused (fun () -> Coap.notify "/count");
  show_result "links" (Coap.request ~port `Get Ipv6.loopback "/.well-known/core");
  ask "root" root;
  ask "non-confirmable" (message ~kind:"NON" 1 []);
  ask "ping" (empty "CON" 1);
  ask "no such path" (message 1 [ path "a b/c>" ]);
  ask "no such method" (message 4 [ path "a b"; path "c>" ]);
  ask "unassigned method" (message 31 []);
  ask "acceptable" (message 1 [ (17, byte 50) ]);
  ask "not acceptable" (message 1 [ (17, "") ]);
  ask "elective option" (message 1 [ (200, "x") ]);
  ask "critical option" (message 1 [ (1, "x") ]);
  ask "the same, non-confirmable" (message ~kind:"NON" 1 [ (1, "x") ]);
  ask "one option too many" (message 1 [ (17, byte 50); (17, byte 50) ]);
  ask "an option too long" (message 1 [ (17, "\000\000\050") ]);
  ask "for a proxy" (message 1 [ (3, "elsewhere"); (39, "coap") ]);
  ask "the request" (message ~payload:"p" 2 [ (12, "\003\232"); (15, "a=1"); (15, "b"); (17, byte 60) ]);
  ask "an exception" (message 1 [ path "raise" ]);
  ask "no such status" (message 3 [ path "raise" ]);
  let post = message 2 [ path "count" ] in
  ask "once" post;
  ask "repeated" post;
  ask "anew" (message 2 [ path "count" ])

let () =
  let get what value = ask what (message 1 [ path "text"; (23, value) ]) in
  let etag () =
    send (message 1 [ path "text"; (23, block 2) ]);
    List.assoc 4 (Option.get (receive ())).options
  in
  let before = etag () in
  ask "the server's blocks" (message 1 [ path "text" ]);
  letters := String.sub !letters 0 45 ^ "!";
  get "smaller, of the same body" (block 2);
  assert (etag () <> before);
  get "larger" "\006";
  get "beyond the end" (block 3);
  get "far beyond" "\255\255\246";
  get "reserved size" "\007";
  let post what ?more ?(options = []) n payload =
    ask what (message ~payload 2 ([ path "text"; (27, block ?more n) ] @ options))
  in
  let full = "sixteen letters." in
  post "first" ~more:true 0 full;
  post "a gap" 2 "end";
  post "short" ~more:true 1 "short";
  ask "in another format" (message ~payload:"end" 2 [ path "text"; (12, byte 50); (27, block 1) ]);
  post "second" ~more:true 1 full;
  post "last" 2 "end";
  ask "the rest of its answer" (message 2 [ path "text"; (23, "\017") ]);
  ask "which is gone" (message 2 [ path "text"; (23, "\017") ]);
  post "announced as too large" ~more:true ~options:[ (60, byte 41) ] 0 full;
  List.iter (fun n -> post "growing" ~more:true n full) [ 0; 1; 2 ];
  ask "too large at once" (message ~payload:(String.make 41 'x') 2 [ path "text" ])

let () =
  let whole = encode (message ~token:"token" 1 [ path "a long segment of a path" ]) in
  List.iter
    (fun datagram -> send_bytes datagram; assert (receive ~timeout_ms:20 () = None))
    [ ""; "\x40"; String.sub whole 0 6; String.sub whole 0 10; String.sub whole 0 20;
      "\x80\x01id"; "\x49\x01id123456789"; "\x40\x01id\xf0"; "\x40\x01id\x0f"; "\x40\x00id!";
      "\x60\x01id"; "\x40\xe1id"; "\x40\x01id\xb0" ^ String.make 500 '\000' ];
  List.iter
    (fun size -> ask (string_of_int size) (message ~payload:(String.make (size - 6) 'x') 1 []))
    [ 1152; 1153; 1232 ];
  show_dropped ();
  (* These come while the top level runs, so nothing takes them from the queue. *)
  for _ = 1 to 30 do
    send (message 1 [ path "slow" ])
  done;
  let rec answers () = match receive () with Some _ -> 1 + answers () | None -> 0 in
  Printf.printf "%d of 30 answered\n" (answers ());
  show_dropped ();
  ask "afterwards" root;
  Event.cancel serving;
  ask "after serving" root
