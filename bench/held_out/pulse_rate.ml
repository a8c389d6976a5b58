(* Finds the beats in an optical pulse sensor's samples, and keeps the median of their intervals. *)

module Ring = struct
  type t = { items : int array; mutable next : int; mutable sum : int }

  let make size = { items = Array.make size 0; next = 0; sum = 0 }

  let add t x =
    t.sum <- t.sum + x - t.items.(t.next);
    t.items.(t.next) <- x;
    t.next <- (t.next + 1) mod Array.length t.items

  let mean t = t.sum / Array.length t.items

  let median t =
    let sorted = Array.copy t.items in
    Array.sort compare sorted;
    sorted.(Array.length sorted / 2)
end

type phase = Rising of int | Falling
type detector = { mutable phase : phase; mutable threshold : int; mutable last : int }

let detect d time level ~on_beat =
  d.threshold <- d.threshold - (d.threshold asr 6);
  match d.phase with
  | Falling -> if level > d.threshold + 20 then d.phase <- Rising level
  | Rising peak when level >= peak -> d.phase <- Rising level
  | Rising peak ->
    if level < peak / 2 then begin
      on_beat (time - d.last);
      d.last <- time;
      d.threshold <- peak;
      d.phase <- Falling
    end

let sample time =
  let period = 40 + (time / 500 mod 15) in
  let at = time mod period in
  2000 + (time land 255) + (if at < 8 then 60 * at else max 0 (480 - (20 * at))) + (time * 31 mod 17)

let () =
  let n = read_int () in
  let baseline = Ring.make 50 and smooth = Ring.make 4 and intervals = Ring.make 9 in
  let detector = { phase = Falling; threshold = 0; last = 0 } and beats = ref 0 and rates = ref 0 in
  let on_beat interval =
    incr beats;
    Ring.add intervals interval;
    rates := !rates + (3000 / max 1 (Ring.median intervals))
  in
  for time = 1 to n do
    let raw = sample time in
    Ring.add baseline raw;
    Ring.add smooth (raw - Ring.mean baseline);
    detect detector time (Ring.mean smooth) ~on_beat
  done;
  Printf.printf "%d %d\n" !beats !rates
