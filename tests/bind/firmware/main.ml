open Mix

let[@inline never] once turns =
  let a = ref 0 in
  for i = 1 to turns do a := mix !a i done;
  !a

let[@inline never] twice turns =
  let a = ref 0 and b = ref 0 in
  for i = 1 to turns do a := mix !a i; b := mix !b !a done;
  !b

let attempt f x = try string_of_int (f x) with Failure message | Invalid_argument message -> message
let each f arguments = print_endline (String.concat " | " (List.map (attempt f) arguments))

(* In a small arena, many of these exceptions are raised by way of a collection, which must spare the list. *)
let rec refusals turns kept =
  if turns = 0 then List.fold_left ( + ) 0 kept
  else
    let kept = if turns mod 100 = 0 then turns :: kept else kept in
    match mix max_int turns with
    | _ -> -1
    | exception Failure "mix: the result does not fit" -> refusals (turns - 1) kept
    | exception Failure _ -> -2
[@@warning "-52"]

let test turns =
  each (mix turns) [ -1001; max_int ];
  each (fun a -> mix_small a (-300) true 0x8000_0000l 100) [ 255; 256 ];
  each mix_inline [ 4; max_int; -1 ];
  each (fun n -> int_of_float (mix_wide 2.5 (Int64.shift_left (Int64.of_int n) 32))) [ turns ];
  each (fun text -> Bool.to_int (mix_is_in_ram text)) [ "constant" ];
  each (fun n -> refusals n []) [ turns ];
  let rest, first = mix_rest (string_of_int turns) in
  each Fun.id [ String.length rest; first; twice turns - mix_twice turns ]

let () =
  let task = input_char stdin in
  let turns = read_int () in
  match task with
  | '1' -> ignore (once turns)
  | '2' -> ignore (twice turns)
  | 'a' -> ignore (mix_once turns)
  | 'b' -> ignore (mix_twice turns)
  | _ -> test turns
