(* Out_of_memory from an allocation in the body of a try reaches the handler of that try. *)
(* test: memory=32K *)
let n = read_int ()
let log = ref []
let record x = match x :: !log with longer -> log := longer | exception Out_of_memory -> log := []
let () =
  for i = 1 to n * 10_000 do record i done;
  let is_sound = List.for_all (fun x -> x > 0) !log in
  log := [];
  print_endline (if is_sound then "carried on" else "damaged")
