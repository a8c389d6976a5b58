open Riot

let say = Printf.printf
let wait_until ready = while not (ready ()) do Timer.sleep_ms 1 done

(* Only a handler opens the gate, after it has made the heap move. *)
let () =
  let buffer = Bytes.make 6 '.' and ticks = ref 0 in
  let tick () = Gc.compact (); incr ticks; if !ticks = 3 then Gate.gate_open () in
  let timer = Timer.every ~ms:5 tick in
  let other = Fiber.spawn (fun () -> say "another fiber runs\n") in
  let count, turn = Gate.Worker.gate_pass (String.lowercase_ascii "OPEN") buffer in
  say "%d %d %s %b\n" count turn (Bytes.to_string buffer) (!ticks >= 3);
  Fiber.join other;
  Event.cancel timer

(* A call that hangs is given up, and leaves the buffer alone when it does return. *)
let () =
  let buffer = Bytes.make 4 '.' in
  let outcome = Fiber.with_timeout ~ms:20 (fun () -> Gate.Worker.gate_pass "late" buffer) in
  Gate.gate_open ();
  Timer.sleep_ms 20;
  say "%b %s\n" (outcome = Error `Timeout) (Bytes.to_string buffer)

let () =
  let handler = Event.on_ask ~channel:1 (fun question -> question ^ "!") in
  let ask call channel question =
    let buffer = Bytes.make 4 '.' in
    let length = call channel question buffer in
    say "%d %s\n" length (Bytes.to_string buffer)
  in
  ask Gate.Worker.gate_ask 1 "who";
  ask Gate.Worker.gate_ask 1 "what";
  ask Gate.Worker.gate_ask 2 "who";
  ask Gate.gate_ask 1 "who";
  (try ignore (Event.on_ask ~channel:1 Fun.id) with Busy message -> say "%s\n" message);
  let answered = ref 0 in
  let asker text () =
    let buffer = Bytes.create 2 in
    if Gate.Worker.gate_ask 1 text buffer = 2 && Bytes.to_string buffer = text ^ "!" then incr answered
  in
  List.iter Fiber.join (List.map (fun text -> Fiber.spawn (asker text)) [ "a"; "b"; "c"; "d" ]);
  say "%d answered\n" !answered;
  Event.cancel handler;
  ask Gate.Worker.gate_ask 1 "who"

let () =
  Event.on_lost ignore;
  let handler = Event.on_bytes ~channel:4 (fun bytes -> say "%S " (String.sub bytes 0 (min 4 (String.length bytes)))) in
  let messages = [ (4, "a\000b"); (5, "unheard"); (4, ""); (4, String.make 400 'x'); (4, String.make 400 'y') ] in
  List.iter (fun (channel, bytes) -> say "%b " (Gate.gate_post channel bytes)) messages;
  Timer.sleep_ms 5;
  say "%d lost\n" (Event.lost ());
  Event.cancel handler

let () =
  let calls = ref 0 and posted = ref 0 in
  let listener = Event.on_post ~channel:9 (fun value -> posted := value) in
  let handler = Gate.gate_watch (fun level share -> say "%d %g, " level share; incr calls) in
  wait_until (fun () -> !calls = 3 && !posted > 0);
  say "%d\n" !posted;
  List.iter Event.cancel [ handler; listener ]

let _ =
  Timer.after ~ms:1 (fun () ->
    try Gate.Worker.gate_open () with Invalid_argument message -> say "%s\n" message)
