(* A function that allocates before it changes anything leaves its state whole when the arena is full. *)
(* test: memory=32K no-stress *)
type log = { mutable items : int list; mutable odd : int; mutable even : int }
let n = read_int ()
let log = { items = []; odd = 0; even = 0 }
let add x =
  let longer = x :: log.items in
  if x land 1 = 1 then log.odd <- log.odd + 1 else log.even <- log.even + 1;
  log.items <- longer
let () =
  (try for i = 1 to n * 10_000 do add i done with Out_of_memory -> ());
  let is_whole = List.length log.items = log.odd + log.even in
  log.items <- [];
  print_endline (if is_whole then "whole" else "damaged")
