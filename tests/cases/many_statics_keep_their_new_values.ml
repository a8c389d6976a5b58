(* Too many top-level blocks to scan in each pause, so stores to them pass the write barrier. *)
(* test: memory=64K no-sweep *)

type cell = { mutable label : string; mutable seen : int list }

let cells = Array.init 100 (fun i -> { label = ""; seen = [ i ] })
let slots = Array.make 300 None
let latest = ref []

let step time =
  let cell = cells.(time * 7 mod 100) in
  cell.label <- string_of_int time;
  cell.seen <- [ time; List.hd cell.seen ];
  slots.(time * 13 mod 300) <- Some cell.seen;
  latest := [ cell.label ];
  if time mod 97 = 0 then Array.fill slots (time mod 100) 150 (Some [ time ]);
  if time mod 89 = 0 then Array.blit (Array.init 40 (fun i -> Some [ i; time ])) 0 slots (time mod 200) 40

let () =
  for time = 1 to read_int () do
    step time
  done;
  let sum = List.fold_left ( + ) in
  let of_cell total cell = sum (total + int_of_string cell.label) cell.seen in
  let of_slot total slot = sum total (Option.value slot ~default:[]) in
  Printf.printf "%d %d %s\n" (Array.fold_left of_cell 0 cells) (Array.fold_left of_slot 0 slots)
    (List.hd !latest)
