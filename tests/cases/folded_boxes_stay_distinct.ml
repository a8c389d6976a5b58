(* Two numbers that are boxed one after the other are two blocks, also when their value is known. *)
let n = read_int ()
let make x = Int64.of_int32 (Int32.of_int x)
let () = Printf.printf "%b %d\n" (List.memq (make 127) [ 1L; make 127 ]) n
