(* Compresses log text with LZSS over hash chains, and expands it again. *)

type token = Literal of char | Copy of { distance : int; length : int }

let longest_match = 18

let common_prefix text a b =
  let limit = min longest_match (String.length text - b) in
  let n = ref 0 in
  while !n < limit && text.[a + !n] = text.[b + !n] do incr n done;
  !n

let compress text emit =
  let size = String.length text in
  let heads = Array.make 128 (-1) and chain = Array.make size (-1) in
  let hash i = ((Char.code text.[i] * 33) lxor (Char.code text.[i + 1] * 5) lxor Char.code text.[i + 2]) land 127 in
  let remember i =
    if i + 2 < size then begin
      let h = hash i in
      chain.(i) <- heads.(h);
      heads.(h) <- i
    end
  in
  let rec search at candidate tries ((_, best_length) as best) =
    if candidate < 0 || tries = 0 then best
    else
      let length = common_prefix text candidate at in
      search at chain.(candidate) (tries - 1) (if length > best_length then (at - candidate, length) else best)
  in
  let at = ref 0 in
  while !at < size do
    let distance, length = if !at + 2 < size then search !at heads.(hash !at) 8 (0, 0) else (0, 0) in
    emit (if length >= 3 then Copy { distance; length } else Literal text.[!at]);
    let next = !at + if length >= 3 then length else 1 in
    for i = !at to next - 1 do remember i done;
    at := next
  done

let expand out = function
  | Literal c -> Buffer.add_char out c
  | Copy { distance; length } ->
    for _ = 1 to length do
      Buffer.add_char out (Buffer.nth out (Buffer.length out - distance))
    done

let words = [| "sensor"; "timeout"; "retry"; "battery low"; "joined"; "ok"; "rssi=-71"; "tx done" |]

let log_text seed =
  List.init 60 (fun i -> words.((((i * i) + seed) * 37 mod 101) land 7)) |> String.concat " "

let () =
  let n = read_int () in
  let bits = ref 0 and intact = ref 0 in
  for seed = 1 to n do
    let text = log_text seed and tokens = Queue.create () in
    compress text (fun token -> Queue.add token tokens);
    bits := Queue.fold (fun sum -> function Literal _ -> sum + 9 | Copy _ -> sum + 17) !bits tokens;
    let out = Buffer.create 256 in
    Queue.iter (expand out) tokens;
    if String.equal (Buffer.contents out) text then incr intact
  done;
  Printf.printf "%d %d\n" !bits !intact
