(* With every place taken, an observation that registers anew must not displace another. *)

open Riot
open Wire

let resource path max_age = Coap.resource path ~observable:true ~get:(fun _ -> Coap.content ~max_age "state")
let serving = Coap.serve [ resource "/brief" 1; resource "/lasting" 3600 ]

let () =
  let others = List.init 7 string_of_int in
  let evicted = ref 0 and states = ref 0 in
  let acknowledging =
    Udp.on_receive socket (fun _ datagram ->
        let m = decode datagram in
        if m.kind = "CON" then send (empty "ACK" m.id);
        if m.code = 503 then incr evicted)
  in
  List.iter (fun token -> send (message ~token 1 [ (6, ""); (11, "lasting") ])) others;
  Timer.sleep_ms 100;
  Coap.notify "/lasting";
  Timer.sleep_s 1;
  let observation = Coap.observe ~port Ipv6.loopback "/brief" (fun _ -> incr states) in
  Timer.sleep_ms 100;
  Coap.notify "/brief";
  Timer.sleep_s 60;
  Printf.printf "%d states, %d evicted\n" !states !evicted;
  List.iter Event.cancel [ observation; acknowledging; serving ]
