(* Against a server of the test's, which misbehaves as the first byte says. *)

open Riot
open Pair

let port = read_int ()

let against what request f =
  let t = ok (Tcp.connect_to { address = Ipv6.loopback; port }) in
  ok (Tcp.write t request);
  f what t;
  Tcp.close t

let () =
  against "silent" "s" (hear ~timeout_ms:100);
  against "gone mid-message" "r" (fun what t ->
      hear what t;
      ok (Tcp.write t "go on");
      hear what t;
      tell "write" (Tcp.write t "anyone?"));
  (* The arena is a small part of that. *)
  against "endless" "e" (fun what t ->
      let buffer = Bytes.create 4096 and total = ref 0 in
      while !total < 2_000_000 do
        let length = ok (Tcp.read t buffer ~pos:0 ~len:4096) in
        assert (length > 0 && Bytes.get_uint8 buffer 0 = !total mod 251);
        total := !total + length
      done;
      print_endline (what ^ ": in order"))
