(* With too many remembered fields for one pause, the collector drops them and marks again. That must
   include the statics. *)
(* test: memory=128K heavy *)

let table : int list array = Array.make 300 []
let damaged = ref 0

let put at time =
  (match table.(at) with [] -> () | [ a; b; c ] when a = at && c = b + 1 -> () | _ -> incr damaged);
  table.(at) <- [ at; time; time + 1 ]

let () =
  let size = read_int () in
  let put = Sys.opaque_identity (if size > 0 then put else fun _ _ -> ()) in
  let wide = Array.make size (ref 0) and state = ref 1 in
  for time = 1 to read_int () do
    state := !state * 171 mod 30269;
    put (!state mod 300) time;
    if time mod 997 = 0 then Array.fill wide 0 size (ref time)
  done;
  Printf.printf "%d damaged, %d\n" !damaged !(wide.(0))
