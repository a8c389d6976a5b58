(* Checks that an exception during initialisation is raised by the program, not by its build. *)
let table = Array.init 4 (fun i -> i * i)
let () = at_exit (fun () -> print_endline ("leaving with " ^ string_of_int table.(1)))
let () = table.(1) <- 9
let beyond = table.(table.(3))
let () = print_int beyond
