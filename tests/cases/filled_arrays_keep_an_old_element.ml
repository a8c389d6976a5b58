(* The collector must hear of the element even if it will look at the first filled field anyway,
   since that field may change before it does. *)
(* test: memory=32K heavy *)

let state = ref 1

let random limit =
  state := !state * 171 mod 30269;
  !state mod limit

let triple i = [ i; i + 1; i + 2 ]
let is_triple = function [ a; b; c ] -> b = a + 1 && c = a + 2 | _ -> false

let () =
  let size = read_int () in
  let pool = Array.init size triple and junk = Array.make 64 [] in
  let rows = Array.init size (fun i -> Array.make 2 (triple i)) in
  let damaged = ref 0 in
  for time = 1 to read_int () do
    let row = rows.(random size) and source = random size in
    if not (is_triple row.(1)) then incr damaged;
    row.(0) <- triple time;
    Array.fill row 0 2 pool.(source);
    row.(0) <- [];
    pool.(source) <- triple time;
    junk.(time land 63) <- List.init 10 (fun k -> k * time land 0xffff)
  done;
  Printf.printf "%d damaged\n" !damaged
