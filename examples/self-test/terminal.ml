(* The standard streams. Only the reader can tell that output arrived: tests/01-run.py does. *)

open Check
open Riot

let run ~typed =
  check "Console.read_line gives the line that was typed" (fun () ->
      match typed with
      | Some line -> assert (not (String.contains line '\r' || String.contains line '\n'))
      | None -> skip "type `test` at the start");
  check "Console times out when nothing is typed" (fun () ->
      while Console.read ~timeout_ms:1 (Bytes.create 16) ~pos:0 ~len:16 <> Error `Timeout do () done;
      let wait () = assert (Console.read ~timeout_ms:50 (Bytes.create 1) ~pos:0 ~len:1 = Error `Timeout) in
      within (49, 140) (elapsed_ms wait);
      assert (refused (fun () -> Console.read ~timeout_ms:0 (Bytes.create 1) ~pos:1 ~len:1)));
  check "print_string: the lines above count from 000 to 149" (fun () ->
      let lines = Buffer.create 660 in
      for n = 0 to 149 do
        if n mod 15 = 0 then Buffer.add_string lines "    ";
        Printf.bprintf lines " %03d" n;
        if n mod 15 = 14 then Buffer.add_char lines '\n'
      done;
      (* In one piece, which is more than some chips can send at once. *)
      print_string (Buffer.contents lines))
