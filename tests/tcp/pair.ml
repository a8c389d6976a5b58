(* What the programs here share. *)

open Riot

let ok = function Ok value -> value | Error error -> failwith (Tcp.string_of_error error)

let tell what = function
  | Ok _ -> print_endline (what ^ ": ok")
  | Error error -> print_endline (what ^ ": " ^ Tcp.string_of_error error)

let read ?timeout_ms t =
  let buffer = Bytes.create 64 in
  Result.map (Bytes.sub_string buffer 0) (Tcp.read ?timeout_ms t buffer ~pos:0 ~len:64)

let hear ?timeout_ms what t =
  match read ?timeout_ms t with
  | Ok text -> Printf.printf "%s: %S\n" what text
  | Error _ as error -> tell what error

(* Both ends of a connection from the node to itself. *)
let make ?(host = "::1") () =
  let listener = Tcp.listen () in
  let client = ok (Tcp.connect host ~port:(Tcp.port listener)) in
  let server = ok (Tcp.accept listener) in
  Tcp.stop listener;
  (client, server)

(* Writes until the peer, which does not read, has no more room. *)
let clog t =
  let block = String.make 1000 '.' and total = ref 0 and idle = ref 0 in
  while !idle < 30 do
    match ok (Tcp.write_some t block ~pos:0 ~len:1000) with
    | 0 -> incr idle; Timer.sleep_ms 20
    | taken -> idle := 0; total := !total + taken
  done;
  !total

let rec drain t = match read t with Ok "" | Error _ as last -> last | Ok _ -> drain t
