open Riot
open Check

let show = function Ok line -> say "%S" line | Error `Timeout -> say "time-out"

let () =
  for _ = 1 to 3 do
    say "Stdlib %S" (read_line ())
  done;
  show (Console.read_line ~timeout_ms:150 ());
  show (Console.read_line ());
  refused (fun () -> Uart.open_ ~baud:9600 0);
  refused (fun () -> Uart.open_ ~baud:0 1);
  let uart = Uart.open_ ~baud:9600 1 in
  Uart.write uart "AT\r\n";
  let buffer = Bytes.make 3 '-' in
  show (Result.map (fun n -> Bytes.sub_string buffer 0 (n + 1)) (Uart.read uart buffer ~pos:1 ~len:2));
  ignore
    (Uart.on_line uart (fun line ->
         say "UART %S" line;
         if line = "bye" then begin
           Uart.close uart;
           refused (fun () -> Uart.read_line uart)
         end))
