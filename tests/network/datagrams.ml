open Riot

let () =
  List.iter
    (fun text ->
      Printf.printf "%S: %s\n" text
        (match Ipv6.of_string_opt text with
         | None -> "no address"
         | Some a ->
           Printf.sprintf "%s, link-local %b, multicast %b, interface %d" (Ipv6.to_string a)
             (Ipv6.is_link_local a) (Ipv6.is_multicast a) (Option.value (Ipv6.interface a) ~default:0)))
    [ "::"; "2001:DB8:0:0:1:0:0:01"; "fe80::1%5"; "ff02::fd%65535"; "::ffff:192.0.2.1";
      "febf:ffff:ffff:ffff:ffff:ffff:ffff:ffff%65535"; ""; "1.2.3.4"; "1::2::3"; "12345::"; " ::1";
      "2001:db8::1%5"; "fe80::1%"; "fe80::1%0"; "fe80::1%+5"; "fe80::1%eth0"; "fe80::1%65536"; "\xff" ];
  assert (Ipv6.of_string "::1" = Ipv6.loopback && Ipv6.of_string "ff02::1" = Ipv6.all_nodes);
  assert (List.length (Ipv6.interfaces ()) = 1 && Ipv6.own () <> []);
  print_endline (Ipv6.string_of_endpoint { address = Ipv6.of_string "fe80::1%5"; port = 7 });
  Check.refused (fun () -> Ipv6.of_string "localhost");
  Check.refused (fun () -> Ipv6.join Ipv6.loopback);
  Check.refused (fun () -> Ipv6.join (Ipv6.of_string "ff02::fd%99"))

let a = Wire.socket
let b = Udp.bind ()

let send ?(address = Ipv6.loopback) ?(port = Udp.port b) datagram =
  match Udp.send a { address; port } datagram with
  | Ok () -> ()
  | Error `Too_large -> print_endline "too large"
  | Error `Unreachable -> print_endline "unreachable"
  | Error `Congested -> print_endline "congested"

let rec drain () =
  match Udp.receive ~timeout_ms:100 b with
  | Error `Timeout -> Printf.printf "(%d dropped)\n" (Udp.dropped b)
  | Ok (sender, datagram) ->
    assert (sender.port = Udp.port a);
    if String.length datagram < 10 then Printf.printf "%S " datagram
    else Printf.printf "%d bytes " (String.length datagram);
    drain ()

let () =
  List.iter (fun datagram -> send datagram) [ "one"; ""; "\000\255"; String.make 1232 'x' ];
  drain ();
  send (String.make 1233 'x');
  send ~port:0 "";
  send ~address:(Ipv6.of_string "::") "";
  send ~address:(Ipv6.of_string "fe80::1%99") "";
  Check.refused (fun () -> send ~port:65536 "");
  for n = 1 to 20 do
    send (string_of_int n)
  done;
  drain ();
  let group = Ipv6.of_string "ff02::1234" in
  send ~address:group "early";
  Ipv6.join group;
  send ~address:group "member";
  Ipv6.leave group;
  send ~address:group "late";
  drain ()

let () =
  Check.refused (fun () -> Udp.bind ~port:(Udp.port a) ());
  Check.refused (fun () -> Udp.bind ~port:(-1) ());
  Udp.with_ (fun _ -> Udp.with_ (fun _ -> Check.refused (fun () -> Udp.bind ())));
  let stale = Udp.with_ Fun.id in
  Udp.with_ (fun fresh ->
      Udp.close stale;
      Check.refused (fun () -> Udp.port stale);
      assert (Udp.port fresh > 0));
  ignore (Timer.after ~ms:10 (fun () -> Udp.close a));
  ignore (Udp.on_receive b (fun sender datagram -> ignore (Udp.send b sender (datagram ^ "!"))));
  send "echo";
  print_endline (snd (Result.get_ok (Udp.receive a)));
  Check.refused (fun () -> Udp.receive a);
  (* With its handler gone, the program ends. *)
  Udp.close b
