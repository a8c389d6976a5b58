(* Riot.Float32 as the stock runtime can run it: doubles that C rounds to single precision.

   A double has more than twice the digits, so for the four operations and the square root, rounding
   twice gives what rounding once does. The other functions may differ in the last bit. *)

type t = float

let nan = Int64.float_of_bits 0x7FF8000000000000L
let is_nan = Float.is_nan
let of_bits bits = Int32.float_of_bits bits
let to_bits x = if is_nan x then 0x7FC00000l else Int32.bits_of_float x
let of_float x = of_bits (to_bits x)
let to_float x = if is_nan x then nan else x
let of_int n = of_float (float_of_int n)

let to_int x =
  if is_nan x then 0
  else if x >= float_of_int max_int then max_int
  else if x <= float_of_int min_int then min_int
  else int_of_float x

let zero, one, minus_one, pi = (0., 1., -1., of_float Float.pi)
let infinity, neg_infinity = (infinity, neg_infinity)
let epsilon, min_float, max_float = (ldexp 1. (-23), ldexp 1. (-126), ldexp 16777215. 104)
let unary f x = of_float (f x)
let binary f x y = of_float (f x y)
let add, sub, mul, div = (binary ( +. ), binary ( -. ), binary ( *. ), binary ( /. ))
let neg, abs, sqrt, rem = Float.(neg, abs, unary sqrt, rem)
let ceil, floor, trunc, round = Float.(ceil, floor, trunc, round)
let copy_sign x sign = Float.copy_sign x (to_float sign)
let compare, equal, min, max, is_finite = Float.(compare, equal, min, max, is_finite)
let exp, expm1, log, log10, log1p = (unary exp, unary expm1, unary log, unary log10, unary log1p)
let cbrt, exp2, log2 = Float.(unary cbrt, unary exp2, unary log2)
let sin, cos, tan = (unary sin, unary cos, unary tan)
let asin, acos, atan = (unary asin, unary acos, unary atan)
let sinh, cosh, tanh = (unary sinh, unary cosh, unary tanh)
let atan2, pow, hypot = (binary atan2, binary ( ** ), binary hypot)

module O = struct
  let ( +. ), ( -. ), ( *. ), ( /. ), ( ** ), ( ~-. ) = (add, sub, mul, div, pow, neg)
  let ( = ), ( <> ), ( < ), ( <= ), ( > ), ( >= ) = (( = ), ( <> ), ( < ), ( <= ), ( > ), ( >= ))
end

module Array = struct
  include Array

  type t = float array

  let of_array = copy
  let to_array = copy
end
