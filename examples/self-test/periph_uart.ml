open Check
open Riot

let port () = fst (Wiring.get (fun board -> board.uart))

(* So many bytes, or fewer if the line falls silent. *)
let receive uart length =
  let bytes = Bytes.create length in
  let rec from pos =
    if pos = length then pos
    else
      match Uart.read ~timeout_ms:100 uart bytes ~pos ~len:(length - pos) with
      | Ok count -> from (pos + count)
      | Error `Timeout -> pos
  in
  Bytes.sub_string bytes 0 (from 0)

let looped ?parity ?stop_bits ?buffer f =
  let port, jumper = Wiring.get (fun board -> board.uart) in
  Uart.with_ ?parity ?stop_bits ?buffer ~baud:115_200 port (fun uart ->
      Uart.write uart "?";
      (* A pin that floats may pick up noise, so only this very byte counts. *)
      if not (String.contains (receive uart 8) '?') then Wiring.no_jumper jumper;
      f uart)

let run () =
  check "Uart refuses a port or rate that the board lacks" (fun () ->
      assert (refused (fun () -> Uart.open_ ~baud:9600 99));
      assert (refused (fun () -> Uart.open_ ~baud:0 1));
      assert (refused (fun () -> Uart.open_ ~stop_bits:3 ~baud:9600 1)));
  check "Uart: a port has one handle, until that is closed" (fun () ->
      let open_ () = Uart.open_ ~baud:9600 (port ()) in
      let uart = open_ () in
      assert (busy open_);
      Uart.close uart;
      assert (closed (fun () -> Uart.write uart "x")));
  check "Uart carries every byte, from flash and from the heap" (fun () ->
      looped (fun uart ->
          Uart.write uart "a literal";
          text "a literal" (receive uart 9);
          let all = Bytes.of_string (pattern 320) in
          for piece = 0 to 4 do
            Uart.write_from uart all ~pos:(64 * piece) ~len:64;
            assert (receive uart 64 = Bytes.sub_string all (64 * piece) 64)
          done));
  check "Uart carries all 8 bits with even parity and two stop bits" (fun () ->
      looped ~parity:`Even ~stop_bits:2 (fun uart ->
          Uart.write uart "\x00\x01\x7f\x80\x81\xff";
          assert (receive uart 7 = "\x00\x01\x7f\x80\x81\xff")));
  check "Uart keeps as much input as its buffer was asked to" (fun () ->
      looped ~buffer:600 (fun uart ->
          Uart.write uart (pattern 600);
          Timer.sleep_ms 100;
          assert (receive uart 601 = pattern 600)));
  check "Uart.read_line takes LF, CR and CRLF, and goes on after a time-out" (fun () ->
      looped (fun uart ->
          let line () = Result.value (Uart.read_line ~timeout_ms:50 uart) ~default:"(none)" in
          Uart.write uart "a\nb\rc\r\nd";
          List.iter (fun expected -> text expected (line ())) [ "a"; "b"; "c"; "(none)" ];
          Uart.write uart "e\n";
          text "de" (line ())));
  check "Uart.read and read_line can take turns" (fun () ->
      looped (fun uart ->
          let line () = Result.value (Uart.read_line ~timeout_ms:50 uart) ~default:"(none)" in
          Uart.write uart "size 3\r\n\n\r\nend\nrest";
          text "size 3" (line ());
          assert (receive uart 3 = "\n\r\n");
          List.iter (fun expected -> text expected (line ())) [ "end"; "(none)" ];
          text "rest" (receive uart 5)));
  check "Uart.on_line" (fun () ->
      looped (fun uart ->
          let lines = ref [] in
          ignore (Uart.on_line uart (fun line -> lines := line :: !lines));
          Uart.write uart "one\ntwo\n";
          Timer.sleep_ms 50;
          text "two one" (String.concat " " !lines)))

let () = part "Uart" run
