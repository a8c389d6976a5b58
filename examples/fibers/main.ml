(* Three fibers and a channel. It needs OCaml 5. *)

open Riot

let blink () =
  while true do
    Led.toggle 0;
    Timer.sleep_ms 500
  done

let watch button presses () =
  while true do
    Result.iter (fun () -> Fiber.Channel.send presses (Timer.now_ms ())) (Button.wait_press button)
  done

let report presses () =
  while true do
    match Fiber.with_timeout ~ms:1000 (fun () -> Fiber.Channel.receive presses) with
    | Ok time -> Printf.printf "pressed at %Ld ms\n" time
    | Error `Timeout -> print_endline "nothing for a second"
  done

let () =
  let presses = Fiber.Channel.create () in
  List.iter
    (fun body -> ignore (Fiber.spawn body))
    [ blink; watch (Button.open_ 0) presses; report presses ]
