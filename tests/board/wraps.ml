(* Starts 5 s before RIOT's millisecond count wraps, and runs through every other wrap. *)

open Riot

let start = Timer.now_ms ()
let elapsed () = Int64.sub (Timer.now_ms ()) start
let minutes = ref 0L

let () =
  let tick =
    Timer.every ~ms:60_000 (fun () ->
        minutes := Int64.succ !minutes;
        assert (elapsed () = Int64.mul !minutes 60_000L))
  in
  let period = Timer.period ~ms:3000 in
  for _ = 1 to 3 do
    Timer.wait period;
    Printf.printf "%Ld\n" (Timer.now_ms ())
  done;
  ignore (Timer.after ~ms:max_int (fun () -> Printf.printf "max_int: %Ld\n" (elapsed ())));
  Timer.sleep_s (60 * 86_400);
  Event.cancel tick;
  Printf.printf "%Ld minutes, %Ld ms, %d lost\n" !minutes (elapsed ()) (Event.lost ())
