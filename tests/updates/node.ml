(* Says how it stands, and then does what standard input says, a line at a time. Each program of
   the tests is this one with another module Version before it. *)

open Riot

let state () =
  match Update.state () with
  | `Confirmed -> "confirmed"
  | `Trial -> "trial"
  | `Rolled_back -> "rolled back"

let install length =
  let update = Update.start () in
  let rec feed left outcome =
    if left = 0 then Result.bind outcome (fun () -> Update.finish update)
    else
      let piece = really_input_string stdin (min left 100) in
      feed (left - String.length piece) (Update.write update piece)
  in
  match feed length (Ok ()) with
  | Ok () -> print_endline "installed"
  | Error error -> print_endline (Update.string_of_error error)

let rec obey () =
  (match read_line () with
   | "reboot" -> Board.reboot ()
   | "confirm" -> Update.confirm ()
   | "crash" -> failwith "broken"
   | "spin" -> while true do () done
   | "sleep" -> Timer.sleep_s 3600
   | "starve" -> ignore (Watchdog.start ~timeout_ms:10); Timer.sleep_s 1
   | "exit" -> exit 7
   | "own" -> Version.own ()
   | length -> install (int_of_string length)
   | exception End_of_file -> exit 0);
  obey ()

let () =
  (* With Console, the Stdlib reads no further than it must, so a reset loses none of the input. *)
  Event.cancel (Console.on_line ignore);
  set_binary_mode_in stdin true;
  print_endline
    (String.concat ", " [ Version.name; state (); Board.string_of_reset_reason (Board.reset_reason ()) ]);
  Option.iter (fun report -> print_string ("last crash: " ^ report)) (Board.last_crash ());
  obey ()
