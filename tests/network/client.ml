open Riot
open Wire

(* The next requests are shown, and answered with what each function makes of one. *)
let script = ref []
let client = ref server
let latest = ref (message 0 [])

let scripted =
  Udp.on_receive socket (fun sender datagram ->
      let m = decode datagram in
      print_endline ("  " ^ describe m);
      client := sender;
      match !script with
      | answer :: rest when m.code <> 0 ->
        script := rest;
        latest := m;
        List.iter (send ~to_:sender) (answer m)
      | _ -> ())

let ack ?payload code options m = [ message ~kind:"ACK" ~id:m.id ~token:m.token ?payload code options ]
let full = "sixteen letters."

let request what ?timeout_ms ?payload ?(block_size = 32) ?max_body meth answers =
  script := answers;
  show_result what
    (Coap.request ?timeout_ms ?payload ~block_size ?max_body ~port:(Udp.port socket) meth Ipv6.loopback "/x")

let () =
  script := [ ack ~payload:"{}" 205 [ (12, byte 50); (14, "\001\000") ] ];
  assert (
    Coap.request ~port:(Udp.port socket) ~query:[ "a=1"; "b" ] ~accept:`Json ~format:`Cbor
      ~payload:"p" `Post Ipv6.loopback "/a b/"
    = Ok { status = `Content; format = Some `Json; max_age = Some 256; body = "{}" });
  request "repeated" `Get [ (fun _ -> []); ack 404 [] ];
  request "separate" `Delete [ (fun m -> [ empty "ACK" m.id; message ~token:m.token 202 [] ]) ];
  request "rejected" `Get [ (fun m -> [ empty "RST" m.id ]) ];
  request "another's token" ~timeout_ms:500 `Get [ (fun m -> ack 205 [] { m with token = "other" }) ];
  request "critical option" `Get [ ack 205 [ (9, "") ] ];
  request "oversized" `Get [ ack ~payload:(String.make 1200 'x') 205 [] ];
  let part ?(etag = "1") ?more n payload = ack ~payload 205 [ (4, etag); (23, block ?more n) ] in
  request "blocks" `Get [ part ~more:true 0 full; part 1 "end" ];
  request "changed meanwhile" `Get
    [ part ~more:true 0 full; part ~etag:"2" 1 "?"; part ~etag:"2" 0 "new" ];
  let bare ?more n payload = ack ~payload 205 [ (23, block ?more n) ] in
  request "one ETag" `Get [ part ~more:true 0 full; bare 1 "end" ];
  request "changed after a block with none" `Post
    [ bare ~more:true 0 full; part ~more:true 1 full; bare ~more:true 2 full; part ~etag:"2" 3 "?" ];
  request "a gap" `Get [ part ~more:true 0 full; part 2 "end" ];
  request "no progress" `Get [ part ~more:true 0 "" ];
  request "gone meanwhile" `Get [ part ~more:true 0 full; ack 404 [] ];
  request "too long" ~max_body:20 `Get [ part ~more:true 0 full; part ~more:true 1 full ];
  let payload = full ^ full ^ full ^ "end" and go_on n = ack 231 [ (27, block ~more:true n) ] in
  request "smaller blocks" ~payload `Put [ go_on 0; go_on 2; ack 204 [ (27, block 3) ] ];
  request "refused" ~payload `Put [ ack 413 [ (27, block 0) ]; ack 413 [] ];
  request "blocks ignored" ~payload `Put [ ack 204 [] ];
  show_result "no such interface" (Coap.request `Get (Ipv6.of_string "fe80::1%99") "/");
  show_result "long path" (Coap.request `Get Ipv6.loopback ("/" ^ String.make 1200 'x'))

let () =
  let observe () = Coap.observe ~port:(Udp.port socket) Ipv6.loopback "/x" (show_result "observed") in
  let notify ?(options = []) ?(token = !latest.token) number payload =
    send ~to_:!client (message ~kind:"NON" ~token ~payload 205 ((6, byte number) :: options));
    Timer.sleep_ms 100
  in
  script := [ ack ~payload:"first" 205 [ (6, byte 5) ] ];
  let observation = observe () in
  Timer.sleep_ms 100;
  notify 7 "newer";
  notify 6 "overtaken";
  let token = !latest.token in
  script := [ ack ~payload:"end" 205 [ (23, block 1) ] ];
  notify ~options:[ (14, byte 1); (23, block ~more:true 0) ] 8 full;
  print_endline "the state grows old";
  script := [ ack ~payload:"after a reboot" 205 [ (6, "") ] ];
  Timer.sleep_s 12;
  notify ~token 9 "to the same token";
  Event.cancel observation;
  notify 1 "cancelled";
  script := [ ack ~payload:"declined" 205 [] ];
  ignore (observe ());
  Timer.sleep_ms 100;
  Event.cancel scripted

let () =
  let group = Ipv6.of_string "ff02::fd" and large = String.init 3000 (fun n -> Char.chr (n * 7 mod 251)) in
  let echo (request : Coap.request) = Coap.content request.payload in
  let serving = Coap.serve [ Coap.resource "/" ~post:echo ~get:(fun _ -> Coap.content "here") ] in
  List.iter
    (fun (block_size, length) ->
      let payload = String.sub large 0 length in
      let response = Coap.request ~port ~block_size ~payload `Post Ipv6.loopback "/" in
      assert (response = Ok (Coap.content payload)))
    [ (16, 3000); (256, 0); (256, 256); (256, 257); (256, 512); (1024, 3000) ];
  show_result "not in the group" (Coap.request ~timeout_ms:300 ~port `Get group "/");
  Ipv6.join group;
  show_result "in the group" (Coap.request ~port `Get group "/");
  show_result "a group's errors" (Coap.request ~timeout_ms:300 ~port `Get group "/missing");
  Event.cancel serving
