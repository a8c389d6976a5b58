(* A wide constant is no build error if a test that is computed at start-up, after it, rules its use out. *)
(* test: ours *)
let mask = 0xFFFF_FFFF
let rec bits n = if n = 0 then 0 else 1 + bits (n lsr 1)
let is_64 = bits (-1) > 32
let low32 x = if is_64 then x land mask else x
let () = Printf.printf "%d\n" (low32 (read_int ()))
