(* What the programs here share. The test puts ports and certificates in the board's files. *)

let file name =
  let channel = open_in_bin name in
  let text = really_input_string channel (in_channel_length channel) in
  close_in channel;
  text

let port name = int_of_string (file (name ^ ".port"))

let show what describe = function
  | Ok _ -> print_endline (what ^ ": ok")
  | Error error -> print_endline (what ^ ": " ^ describe error)

let mqtt what = show what Riot.Mqtt.string_of_error

let until holds =
  while not (holds ()) do
    Riot.Timer.sleep_ms 2
  done

(* A server on the board itself. It calls the function with each connection and what has come on it. *)
let serve answer =
  let open Riot in
  let listener = Tcp.listen () and buffer = Bytes.create 1024 in
  let attend client =
    Tcp.on_readable client (fun () ->
        match Tcp.read client buffer ~pos:0 ~len:1024 with
        | Ok 0 | Error _ -> Tcp.close client
        | Ok count -> answer client (Bytes.sub_string buffer 0 count))
  in
  ignore (Tcp.on_accept listener (fun client -> ignore (attend client)));
  Tcp.port listener

let say client text = ignore (Riot.Tcp.write client text)

(* Says the text again and again, until the other side has gone. *)
let repeat client ~ms text =
  let rec again () =
    match Riot.Tcp.write_some client text ~pos:0 ~len:(String.length text) with
    | Ok _ -> ignore (Riot.Timer.after ~ms again)
    | Error _ | (exception Riot.Closed _) -> ()
  in
  again ()

(* Prints what the function gives, and complains if it outlasts a time-out of one second. *)
let timed what f =
  let start = Riot.Timer.now_ms () in
  let outcome = f () in
  print_endline (what ^ ": " ^ outcome ^ if Int64.sub (Riot.Timer.now_ms ()) start > 1100L then " LATE" else "");
  Riot.Timer.sleep_ms 1500
