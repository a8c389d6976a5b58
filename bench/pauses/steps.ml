(* Runs a workload in small steps and prints a dot after each, so that the longest time between two
   dots is the collector's longest pause and one step.

   The input is a shape, the bytes that it is to keep alive, and a number of steps, a line each.
   The first steps build the data. Each later one reads a part of it and replaces that. The last line
   of the output is a checksum. *)

let state = ref 1

let random limit =
  state := !state * 171 mod 30269;
  !state mod limit

let check = ref 0
let garbage time = List.fold_left ( lxor ) 0 (List.map succ (List.init 10 (fun i -> i + time)))

(* Ends a step, which has read [value]. *)
let report value =
  check := (!check + !check + value) mod 1_000_003;
  print_char '.';
  flush stdout

(* The same, after some work that leaves nothing behind. *)
let finish time value = report (value + garbage time)

let repeat count step =
  for time = 0 to count - 1 do
    finish time (step time)
  done

(* Each shape has a name, the bytes that one of its entries takes, and a function of the number of
   entries and of steps. *)
let run shapes =
  let name = read_line () in
  let live = read_int () in
  let steps = read_int () in
  let _, entry_bytes, shape = List.find (fun (known, _, _) -> known = name) shapes in
  shape (max 2 (live / entry_bytes)) steps;
  print_newline ();
  print_int !check;
  print_newline ()
