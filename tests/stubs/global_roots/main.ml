type 'a box

external keep : int -> string list ref -> unit = "keep"
external kept : int -> string list ref = "kept"
external forget : int -> unit = "forget"
external update : int -> string list -> unit = "update"
external box : 'a -> 'a box = "box"
external unbox : 'a box -> 'a = "unbox"

let words seed = List.init (seed mod 9) (fun i -> string_of_int (seed + i))

(* Collections come in calls too, with frames of all depths. *)
let rec dive depth = if depth = 0 then [] else depth :: dive (depth - 1)

let () =
  let seeds = Array.init 8 Fun.id in
  Array.iteri (fun i seed -> keep i (ref (words seed))) seeds;
  for round = 8 to 1500 do
    let i = round * round mod 8 in
    seeds.(i) <- round;
    if round mod 3 = 0 then keep i (ref (words round)) else update i (words round);
    assert (List.length (dive (round mod 40)) = round mod 40);
    assert (!(kept (round mod 8)) = words seeds.(round mod 8))
  done;
  (* Three of these would not fit if their roots stayed. *)
  let large = 4 * Gc.((get ()).minor_heap_size) * 2 / 5 in
  for i = 0 to 7 do
    keep i (ref [ String.make large 'x' ]);
    forget i
  done;
  (* It is no root by now. *)
  forget 0;
  let boxes = Array.init 4 (fun i -> (i, box (words i))) in
  for round = 4 to 600 do
    let seed, old = boxes.(round mod 4) in
    assert (unbox old = words seed);
    boxes.(round mod 4) <- (round, box (words round))
  done;
  print_endline "done"
