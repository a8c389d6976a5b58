(* Ipv6, Udp and Coap. The node talks only to itself, at ::1. *)

open Check
open Riot

let addresses () =
  check "Ipv6 reads and writes addresses" (fun () ->
      text "2001:db8::1:0:0:1" Ipv6.(to_string (of_string (opaque "2001:DB8:0:0:1:0:0:1")));
      assert (Ipv6.(interface (of_string (opaque "fe80::1%5"))) = Some 5);
      assert (Ipv6.of_string_opt (opaque "1::2::3") = None);
      assert (refused (fun () -> Ipv6.join Ipv6.loopback)))

let datagrams () =
  check "Udp: a port has one socket, until that is closed" (fun () ->
      let socket = Udp.bind () in
      assert (busy (fun () -> Udp.bind ~port:(Udp.port socket) ()));
      assert (Udp.receive ~timeout_ms:20 socket = Error `Timeout);
      Udp.close socket;
      assert (closed (fun () -> Udp.receive socket)));
  check "Udp carries up to 1,232 bytes, and names their sender" (fun () ->
      Udp.with_ @@ fun sender ->
      Udp.with_ @@ fun receiver ->
      let at socket = { Ipv6.address = Ipv6.loopback; port = Udp.port socket } in
      let send length = Udp.send sender (at receiver) (pattern length) in
      let carry length =
        assert (send length = Ok ());
        assert (Udp.receive ~timeout_ms:2000 receiver = Ok (at sender, pattern length))
      in
      List.iter carry [ 1; 1232 ];
      assert (send 1233 = Error `Too_large && Udp.dropped receiver = 0))

(* Calls [f] while the node serves one string, which PUT replaces. *)
let serving f =
  let stored = ref "first" in
  let get _ = Coap.content !stored in
  let put (request : Coap.request) = stored := request.payload; Coap.reply `Changed in
  let server = Coap.serve ~block_size:64 [ Coap.resource "/text" ~observable:true ~get ~put ] in
  Fun.protect ~finally:(fun () -> Event.cancel server) f

let ask ?payload meth path =
  let port = !Wiring.coap_port in
  match Coap.request ~port ~timeout_ms:5000 ~block_size:64 ?payload meth Ipv6.loopback path with
  | Ok { status; body; _ } -> (Coap.string_of_status status, body)
  | Error _ -> failwith "no answer"

let coap () =
  check "Coap answers with a body, or with why not" (fun () ->
      serving (fun () ->
          assert (ask `Get "/text" = ("2.05", "first"));
          text "4.04" (fst (ask `Get "/other"));
          text "4.05" (fst (ask `Delete "/text"));
          assert (String.starts_with ~prefix:"</text>" (snd (ask `Get "/.well-known/core")))));
  check "Coap carries blocks both ways" (fun () ->
      serving (fun () ->
          text "2.04" (fst (ask `Put "/text" ~payload:(pattern 300)));
          assert (ask `Get "/text" = ("2.05", pattern 300))));
  check "Coap.observe hears of a change" (fun () ->
      serving (fun () ->
          let last = ref "" in
          let hear = Result.iter (fun (response : Coap.response) -> last := response.body) in
          let observer = Coap.observe ~port:!Wiring.coap_port Ipv6.loopback "/text" hear in
          let await body =
            for _ = 1 to 500 do if !last <> body then Timer.sleep_ms 10 done;
            text body !last
          in
          Fun.protect ~finally:(fun () -> Event.cancel observer) (fun () ->
              await "first";
              ignore (ask `Put "/text" ~payload:"second");
              await "second")))

let () = part "Ipv6, Udp and Coap" (fun () -> addresses (); datagrams (); coap ())
