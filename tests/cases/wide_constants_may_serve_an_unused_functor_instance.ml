(* A wide constant that only an unused instance of a functor reads is no build error. *)
(* test: ours *)
module type S = sig val mask : int end
module Wide = struct let mask = 0xFFFF_FFFF end
module Narrow = struct let mask = 0xFFFF end
module Make (X : S) = struct let low x = x land X.mask end
module A = Make (Wide)
module B = Make (Narrow)
let () = Printf.printf "%d\n" (if Sys.int_size > 32 then A.low (read_int ()) else B.low (read_int ()))
