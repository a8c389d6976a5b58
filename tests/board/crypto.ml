(* The examples of FIPS 180-2, cases 1, 2, 3 and 6 of RFC 4231, and section 2.8.2 of RFC 8439. *)
open Riot.Crypto

let show bytes =
  String.iter (fun byte -> Printf.printf "%02x" (Char.code byte)) bytes;
  print_newline ()

let flip at = String.mapi (fun i byte -> if i = at then Char.chr (Char.code byte lxor 1) else byte)
let refused f = try ignore (f ()) with e -> print_endline (Printexc.to_string e)

let () =
  List.iter (fun text -> show (sha256 text)) [ ""; "abc"; "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq" ];
  let letters = Bytes.make 1002 'a' and hash = ref Sha256.empty in
  for piece = 0 to 999 do
    let first = Sha256.add_bytes !hash letters ~pos:2 ~len:piece in
    hash := Sha256.add_string first (String.make (1000 - piece) 'a')
  done;
  show (Sha256.digest !hash);
  show (hmac_sha256 ~key:(String.make 20 '\x0b') "Hi There");
  show (hmac_sha256 ~key:"Jefe" "what do ya want for nothing?");
  show (hmac_sha256 ~key:(String.make 20 '\xaa') (String.make 50 '\xdd'));
  show (hmac_sha256 ~key:(String.make 131 '\xaa') "Test Using Larger Than Block-Size Key - Hash Key First");
  let key = String.init 32 (fun i -> Char.chr (0x80 + i)) and nonce = "\x07\x00\x00\x00@ABCDEFG" in
  let associated = "PQRS\xc0\xc1\xc2\xc3\xc4\xc5\xc6\xc7" in
  let text = "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, sunscreen would be it." in
  let message = encrypt ~key ~nonce ~associated text in
  show message;
  assert (decrypt ~key ~nonce ~associated message = Some text);
  assert (decrypt ~key ~nonce (encrypt ~key ~nonce "") = Some "");
  for at = 0 to String.length message - 1 do
    assert (decrypt ~key ~nonce ~associated (flip at message) = None);
    assert (decrypt ~key ~nonce ~associated (String.sub message 0 at) = None)
  done;
  assert (decrypt ~key:(flip 31 key) ~nonce ~associated message = None);
  assert (decrypt ~key ~nonce:(flip 0 nonce) ~associated message = None);
  assert (decrypt ~key ~nonce message = None);
  Printf.printf "%b %b %b %b %b\n" (equal key (flip 32 key)) (equal key (flip 31 key)) (equal key (key ^ "\000")) (equal key "") (equal "" "");
  refused (fun () -> encrypt ~key:"short" ~nonce text);
  refused (fun () -> decrypt ~key ~nonce:key message);
  refused (fun () -> Sha256.add_bytes Sha256.empty letters ~pos:3 ~len:1000)
