open Riot

let () =
  at_exit (fun () -> print_endline "at_exit");
  ignore (Timer.after ~ms:10 (fun () -> failwith "in a handler"));
  try Timer.sleep_ms 100 with _ -> print_endline "caught by the top level"
