(* Marshal writes a boxed number once if it is one block, and twice if it is two. Compare accepts a closure and itself only. *)
let n = read_int ()
let size value = String.length (Marshal.to_string value [])
let base = float n
let pick i = let x = if i > 3 then base else float i *. 2. in ignore (x +. 1. > 0. && i > 9); (truncate x, x)
let copy x = Int64.float_of_bits (Int64.bits_of_float x)
let () = Printf.printf "%d %d\n" (size (base, pick n)) (size (base, (n, copy base)))
let adder k = ignore k; fun x -> x + 1
let order f g = try string_of_int (compare f g) with Invalid_argument _ -> "functional"
let () = let f = adder n in Printf.printf "%s %s\n" (order f f) (order f (adder n))
