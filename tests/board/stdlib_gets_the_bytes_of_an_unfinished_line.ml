open Riot

let show = Printf.printf "%S\n"
let console () = show (Result.value (Console.read_line ~timeout_ms:100 ()) ~default:"(time-out)")

let () =
  console ();
  show (read_line ());
  console ();
  (* The two readers take turns at the bytes that are held. *)
  console ();
  show (String.make 1 (input_char stdin));
  let buffer = Bytes.create 2 in
  show (Bytes.sub_string buffer 0 (Result.get_ok (Console.read buffer ~pos:0 ~len:2)));
  show (really_input_string stdin 2);
  console ();
  (* A handler's unfinished line outlives it. *)
  let handler = Console.on_line show in
  Timer.sleep_ms 100;
  Event.cancel handler;
  show (read_line ())
