(* A value of the top level is not finalised while an endless main loop runs after it. *)
let n = read_int ()
let device = ref n
let () = Gc.finalise (fun _ -> print_endline "closed") device
let () =
  let ticks = ref 0 in
  while true do
    Gc.full_major ();
    print_endline "tick";
    incr ticks;
    if !ticks = 2 then exit 0
  done
