(* The arena is small, so most of these calls collect while C holds values. *)

external words : int -> string list = "words"
external boxes : int32 -> int64 -> float -> int32 * int64 * float * float array = "boxes"
external remember : string option ref -> string -> unit = "remember"
external fail : int -> string -> unit = "fail"
external sum : int -> int -> int -> int -> int -> int -> int = "sum_bytecode" "sum"
external never_defined : unit -> unit = "never_defined"

let _unused () = never_defined ()

let () =
  let cell = ref None in
  for round = 1 to read_int () do
    let count = round mod 40 and text = string_of_int round in
    assert (words count = List.init count string_of_int);
    let wide = Int64.shift_left (Int64.of_int round) 33 and x = float round in
    assert (boxes (Int32.of_int round) wide x = (Int32.of_int (-round), Int64.neg wide, -.x, [| x; 0.5 |]));
    remember cell text;
    (try fail 0 text with Failure message -> assert (message = "failed"));
    assert (!cell = Some text)
  done;
  for kind = 1 to 3 do
    try fail kind "" with e -> print_endline (Printexc.to_string e)
  done;
  Printf.printf "%d\n" (sum 1 2 3 4 5 6)
