(* With --disable analysis too, a caught exception is freed after its handler, which leaves room for a second list of 36 KB. *)
(* test: memory=64K no-stress *)
let rec make n acc = if n = 0 then acc else make (n - 1) (n :: acc)
exception Big of int list
let show i = print_int i; print_newline ()
let n = read_int () * 600
let fail () = raise (Big (make n []))
let () = (try fail () with Big l -> show (List.length l)); show (List.length (make n []))
