(* A single goes into a function and comes out without its box. *)
module F = Riot.Float32
let rec power x n = if n = 0 then F.one else F.mul x (power x (n - 1))
let () = let x = F.of_int (input_byte stdin) in print_int (F.to_int (power x (input_byte stdin)))
