(* Against dnsmasq, which the network announces. *)

open Riot
open Pair

let show host =
  match Dns.resolve_all ~timeout_ms:60_000 host with
  | Ok found -> Printf.printf "%s: %s\n" host (String.concat " " (List.map Ip.to_string found))
  | Error _ as error -> tell host error

let () =
  List.iter show [ "both.test"; "Four.Test."; "six.test"; "alias.test"; "missing.test"; "elsewhere.example" ];
  let client, server = make ~host:"node.test" () in
  ok (Tcp.write client "by name");
  hear "server" server;
  (* A server that is silent gives way to the next. *)
  let silent = Udp.bind () in
  Dns.set_servers ({ address = Ipv6.loopback; port = Udp.port silent } :: Dns.servers ());
  show "six.test";
  Dns.set_servers [];
  let others = List.init 3 (fun _ -> Udp.bind ()) in
  show "six.test";
  List.iter Udp.close others;
  ignore (Dns.resolve_then "four.test" (fun found -> print_endline (Ip.to_string (ok found))))
