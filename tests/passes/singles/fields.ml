(* A record keeps a single without its box. *)
module F = Riot.Float32
type t = { mutable count : int; mutable sum : F.t }
let rec add t n = if n > 0 then (add t (n - 1); t.count <- t.count + 1; t.sum <- F.add t.sum (F.of_int n))
let () = let t = { count = 0; sum = F.zero } in add t (input_byte stdin); print_int (F.to_int t.sum + t.count)
