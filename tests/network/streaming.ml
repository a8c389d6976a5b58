(* A streaming resource gets each block once and in order, beyond the server's limit on payloads. *)
open Riot

let socket = Udp.bind ()

let ask ?(meth = "\x03") id block payload =
  let options = "\xb1s" ^ (if block = "" then "" else "\xd1\x03" ^ block) in
  let id = String.init 2 (fun i -> Char.chr ((id lsr (8 * i)) land 255)) in
  ignore (Udp.send socket Wire.server ("\x40" ^ meth ^ id ^ options ^ "\xff" ^ payload));
  let _, answer = Result.get_ok (Udp.receive ~timeout_ms:60_000 socket) in
  Printf.sprintf "%d.%02d" (Char.code answer.[1] lsr 5) (Char.code answer.[1] land 31)

(* The option for a block of 16 bytes. *)
let block number ~more = String.make 1 (Char.chr ((number lsl 4) lor if more then 8 else 0))

let receive _ =
  let length = ref 0 in
  let write piece =
    length := !length + String.length piece;
    match piece.[0] with
    | 'e' -> Error (Coap.reply `Forbidden)
    | 'x' -> failwith "sink"
    | _ -> Ok ()
  in
  { Coap.write; finish = (fun () -> Printf.printf "got %d\n" !length; Coap.reply `Changed) }

let () =
  ignore (Coap.serve ~max_payload:20 [ Coap.streaming "/s" receive ]);
  let show what code = Printf.printf "%s: %s\n%!" what code and full c = String.make 16 c in
  show "whole" (ask 1 "" "abc");
  show "first" (ask 2 (block 0 ~more:true) (full 'a'));
  show "second" (ask 3 (block 1 ~more:true) (full 'a'));
  show "repeated" (ask 3 (block 1 ~more:true) (full 'a'));
  show "after a gap" (ask 4 (block 3 ~more:true) (full 'a'));
  show "short" (ask 5 (block 2 ~more:true) "a");
  show "last" (ask 6 (block 2 ~more:false) "a");
  show "beyond the end" (ask 7 (block 3 ~more:false) "a");
  show "first" (ask 8 (block 0 ~more:true) (full 'a'));
  show "refused" (ask 9 (block 1 ~more:true) (full 'e'));
  show "after that" (ask 10 (block 2 ~more:false) "a");
  show "raising" (ask 11 "" "x");
  show "get" (ask ~meth:"\x01" 12 "" "a");
  exit 0
