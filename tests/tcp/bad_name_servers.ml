(* The node is its own name server, and a bad one. *)

open Riot

let server = Udp.bind () and stranger = Udp.bind ()
let () = Dns.set_servers [ { address = Ipv6.loopback; port = Udp.port server } ]
let set at byte text = String.mapi (fun n char -> if n = at then Char.chr byte else char) text
let is_v4 question = question.[String.length question - 3] = '\001'
let empty question = set 2 0x81 question
let record data = "\192\012\000\001\000\001\000\000\000\000\000" ^ String.make 1 (Char.chr (String.length data)) ^ data
let good question = if is_v4 question then set 7 1 (empty question) ^ record "\192\000\002\001" else empty question

let against ?(from = server) what answers =
  let before = Timer.now_ms () in
  let answer client question = List.iter (fun it -> ignore (Udp.send from client it)) (answers question) in
  let handler = Udp.on_receive server answer in
  let result = Dns.resolve_all ~timeout_ms:5000 "host.test" in
  Event.cancel handler;
  Printf.printf "%s, %Ld s: %s\n" what (Int64.div (Int64.sub (Timer.now_ms ()) before) 1000L)
    (match result with
    | Ok found -> String.concat " " (List.map Ip.to_string found)
    | Error error -> Tcp.string_of_error error)

let () =
  against "good" (fun q -> [ good q ]);
  against "silent" (fun _ -> []);
  against "silent about IPv6" (fun q -> if is_v4 q then [ good q ] else []);
  let count = ref 0 in
  against "deaf at first" (fun q -> incr count; if !count > 2 then [ good q ] else []);
  against "from another port" ~from:stranger (fun q -> [ good q ]);
  against "another id" (fun q -> [ set 0 (Char.code q.[0] lxor 1) (good q) ]);
  against "another name" (fun q -> [ set 13 (Char.code 'm') (good q) ]);
  against "in capitals" (fun q -> [ set 13 (Char.code 'H') (good q) ]);
  against "an echo" (fun q -> [ q ]);
  against "rubbish first" (fun q -> [ ""; String.sub (good q) 0 20; good q ]);
  against "cut short" (fun q -> [ String.sub (good q) 0 (String.length (good q) - 1) ]);
  against "truncated" (fun q -> [ set 2 0x83 q ]);
  against "failing" (fun q -> [ set 3 2 (empty q) ]);
  against "an address of 5 bytes" (fun q -> [ set 7 1 (empty q) ^ record "12345" ]);
  against "65,280 records" (fun q -> [ set 6 255 (good q) ]);
  against "sixty addresses" (fun q ->
      let records = List.init 60 (fun n -> record ("\192\000\002" ^ String.make 1 (Char.chr n))) in
      [ (if is_v4 q then set 7 60 (empty q) ^ String.concat "" records else empty q) ])
