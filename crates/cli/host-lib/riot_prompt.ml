let interval = 0.02
let is_gone = ref false

(* A live board's clock needs no help: only its handlers do. *)
let advance ms =
  try if not !is_gone then Riot_sim.advance ~ms:(if Riot_host.is_live then 1 else ms) with
  | Riot_sim.Stopped cause when Riot_host.is_live ->
    is_gone := true;
    print_endline ("The board is lost: " ^ cause)
  | Riot_sim.Reset ->
    print_endline "The board has reset.";
    Riot_sim.boot ()
  | Riot_sim.Stopped cause ->
    print_endline ("The board has stopped, and a fresh one takes its place: " ^ cause);
    Riot_sim.start ~log:true ()
  | Sys.Break -> raise Sys.Break
  | e -> print_endline ("Exception in a handler: " ^ Printexc.to_string e)

let catch_up ~since =
  let ms = max 0 (truncate ((Unix.gettimeofday () -. since) *. 1000.)) in
  advance ms;
  flush stdout;
  since +. (float ms /. 1000.)

let rec await ~since =
  match Unix.select [ Unix.stdin ] [] [] interval with
  | [], _, _ -> await ~since:(catch_up ~since)
  | _ -> ()
  | exception Unix.Unix_error (Unix.EINTR, _, _) -> await ~since

let read prompt buffer room =
  (* Byte by byte, so that no phrase lies in a buffer while this waits for the next. *)
  let rec from count =
    if count = room || (count > 0 && Bytes.get buffer (count - 1) = '\n') then (count, false)
    else begin
      await ~since:(Unix.gettimeofday ());
      if Unix.read Unix.stdin buffer count 1 = 0 then (count, true) else from (count + 1)
    end
  in
  print_string prompt;
  flush stdout;
  from 0
