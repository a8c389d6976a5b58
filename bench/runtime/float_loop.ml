(* A loop over float locals and a float array, which should allocate nothing. *)

let () =
  let n = read_int () in
  let samples = Array.init 32 (fun i -> float_of_int (i * n)) in
  let level = ref 0. in
  for _ = 1 to n do
    for i = 0 to Array.length samples - 1 do
      let error = samples.(i) -. !level in
      level := !level +. (0.125 *. error);
      if error > 0. then samples.(i) <- samples.(i) -. (error /. 64.)
    done
  done;
  print_int (int_of_float !level)
