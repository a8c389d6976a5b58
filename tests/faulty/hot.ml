(* One hot function: the median counts the smaller samples anew for each sample. *)

let sample seed index = ((seed * 31) + (index * 17)) land 1023

let rank (window : int array) value =
  let below = ref 0 in
  Array.iter (fun other -> if other < value then incr below) window;
  !below

let median window =
  let half = Array.length window / 2 in
  Array.fold_left (fun best value -> if rank window value <= half then max best value else best) 0 window

let () =
  print_endline "started";
  let sum = ref 0 in
  for seed = 1 to 200 do
    sum := !sum + median (Array.init 101 (sample seed))
  done;
  print_endline (string_of_int !sum)
