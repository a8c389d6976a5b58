(* Checks that a top level that never finishes still builds, and that its slow start runs once. *)
(* test: heavy *)
let state = ref 1
let () = for i = 1 to 30_000_000 do state := (!state * 31) + i done

let () =
  while true do
    let n = read_int () in
    if n = 0 then exit 3;
    state := !state + n;
    print_endline (string_of_int !state)
  done
