(* A stream made at start-up and taken out of its ref is walked in constant space. *)
(* test: memory=64K *)
type 'a stream = Cons of 'a * 'a stream Lazy.t
let rec from i = Cons (i, lazy (from (i + 1)))
let rec nth (Cons (x, rest)) i = if i = 0 then x else nth (Lazy.force rest) (i - 1)
let pending = ref (Some (from 0))
let take () = match !pending with Some s -> pending := None; s | None -> from 1
let n = int_of_string (input_line stdin) * 100_000
let () = Printf.printf "%d\n" (nth (take ()) n); Printf.printf "%d\n" (nth (take ()) n)
