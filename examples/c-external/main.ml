(* Functions from stubs.c. *)

external read_sensor : int -> float = "read_sensor"
external fletcher16 : string -> int * string = "fletcher16"

let () =
  Printf.printf "channel 1 reads %.2f V\n" (read_sensor 1);
  (try ignore (read_sensor 7) with Failure message -> Printf.printf "channel 7: %s\n" message);
  let sum, hex = fletcher16 "abcde" in
  Printf.printf "Fletcher-16 of abcde is %s, or %d\n" hex sum
