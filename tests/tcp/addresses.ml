(* Addresses of both versions, and what needs no name server. *)

open Riot

let () =
  let show text =
    match Ip.of_string_opt text with
    | Some address -> Printf.printf "%s %b\n" (Ip.string_of_endpoint { address; port = 80 }) (Ip.is_v4 address)
    | None -> Printf.printf "%S is none\n" text
  in
  List.iter show
    [ "192.0.2.1"; "::ffff:192.0.2.1"; "2001:DB8::0:1"; "fe80::1%5"; "192.0.2"; "192.0.2.256"; "192.0.2.01"; "192.0.2.1%1"; "" ];
  Check.refused (fun () -> Ipv6.of_string "192.0.2.1");
  Check.refused (fun () -> Ip.of_octets "12345");
  Check.refused (fun () -> Dns.set_servers [ { address = Ipv6.loopback; port = 0 } ]);
  let print addresses = print_endline (String.concat " " (List.map Ip.to_string addresses)) in
  print (Ip.own ());
  print (Ipv6.own ());
  List.iter (fun host -> print (Pair.ok (Dns.resolve_all host))) [ "LocalHost."; "192.0.2.1" ];
  let label = String.make 63 'a' in
  let longest = String.concat "." [ label; label; label; String.make 61 'a' ] in
  List.iter
    (fun host -> Pair.tell (string_of_int (String.length host)) (Dns.resolve host))
    [ ""; "."; "a..b"; "a b"; "a\000"; "caf\195\169"; label ^ "a"; longest ^ "a"; longest; longest ^ "." ]

(* CoAP over IPv4. *)
let () =
  let server = Coap.serve [ Coap.resource "/" ~get:(fun _ -> Coap.content "served") ] in
  (match Coap.request `Get (Ip.of_string "127.0.0.1") ~port:(read_int ()) "/" with
  | Ok { body; _ } -> print_endline body
  | Error _ -> print_endline "no answer");
  Event.cancel server
