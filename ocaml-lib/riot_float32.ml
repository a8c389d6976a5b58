(* The compiler turns the externals named [caml_float32_*] into operations. The others are
   primitives of the VM. *)

type t

external of_float : float -> t = "ocaml_riot_float32_of_float"
external to_float : t -> float = "ocaml_riot_float32_to_float"
external of_int : int -> t = "caml_float32_of_int"
external to_int : t -> int = "ocaml_riot_float32_to_int"
external of_bits : int32 -> t = "caml_float32_of_bits"
external to_bits : t -> int32 = "ocaml_riot_float32_to_bits"
external add : t -> t -> t = "caml_float32_add"
external sub : t -> t -> t = "caml_float32_sub"
external mul : t -> t -> t = "caml_float32_mul"
external div : t -> t -> t = "caml_float32_div"
external neg : t -> t = "caml_float32_neg"
external abs : t -> t = "caml_float32_abs"
external sqrt : t -> t = "ocaml_riot_float32_sqrt"
external ceil : t -> t = "ocaml_riot_float32_ceil"
external floor : t -> t = "ocaml_riot_float32_floor"
external trunc : t -> t = "ocaml_riot_float32_trunc"
external round : t -> t = "ocaml_riot_float32_round"
external rem : t -> t -> t = "ocaml_riot_float32_fmod"
external copy_sign : t -> t -> t = "ocaml_riot_float32_copy_sign"
external compare : t -> t -> int = "ocaml_riot_float32_compare"
external min : t -> t -> t = "ocaml_riot_float32_min"
external max : t -> t -> t = "ocaml_riot_float32_max"
external cbrt : t -> t = "ocaml_riot_float32_cbrt"
external exp : t -> t = "ocaml_riot_float32_exp"
external exp2 : t -> t = "ocaml_riot_float32_exp2"
external expm1 : t -> t = "ocaml_riot_float32_expm1"
external log : t -> t = "ocaml_riot_float32_log"
external log2 : t -> t = "ocaml_riot_float32_log2"
external log10 : t -> t = "ocaml_riot_float32_log10"
external log1p : t -> t = "ocaml_riot_float32_log1p"
external sin : t -> t = "ocaml_riot_float32_sin"
external cos : t -> t = "ocaml_riot_float32_cos"
external tan : t -> t = "ocaml_riot_float32_tan"
external asin : t -> t = "ocaml_riot_float32_asin"
external acos : t -> t = "ocaml_riot_float32_acos"
external atan : t -> t = "ocaml_riot_float32_atan"
external sinh : t -> t = "ocaml_riot_float32_sinh"
external cosh : t -> t = "ocaml_riot_float32_cosh"
external tanh : t -> t = "ocaml_riot_float32_tanh"
external atan2 : t -> t -> t = "ocaml_riot_float32_atan2"
external pow : t -> t -> t = "ocaml_riot_float32_pow"
external hypot : t -> t -> t = "ocaml_riot_float32_hypot"

module O = struct
  external ( +. ) : t -> t -> t = "caml_float32_add"
  external ( -. ) : t -> t -> t = "caml_float32_sub"
  external ( *. ) : t -> t -> t = "caml_float32_mul"
  external ( /. ) : t -> t -> t = "caml_float32_div"
  external ( ** ) : t -> t -> t = "ocaml_riot_float32_pow"
  external ( ~-. ) : t -> t = "caml_float32_neg"
  external ( = ) : t -> t -> bool = "caml_float32_eq"
  external ( <> ) : t -> t -> bool = "caml_float32_ne"
  external ( < ) : t -> t -> bool = "caml_float32_lt"
  external ( <= ) : t -> t -> bool = "caml_float32_le"
  external ( > ) : t -> t -> bool = "caml_float32_gt"
  external ( >= ) : t -> t -> bool = "caml_float32_ge"
end

let zero = of_int 0
let one = of_int 1
let minus_one = of_int (-1)
let pi = of_bits 0x40490FDBl
let infinity = of_bits 0x7F800000l
let neg_infinity = neg infinity
let nan = of_bits 0x7FC00000l
let max_float = of_bits 0x7F7FFFFFl
let min_float = of_bits 0x00800000l
let epsilon = of_bits 0x34000000l
let equal a b = compare a b = 0
let is_nan x = O.(x <> x)
let is_finite x = O.(abs x < infinity)

module Array = struct
  type elt = t
  type t

  external make : int -> elt -> t = "ocaml_riot_float32_make"
  external length : t -> int = "caml_float32_length"
  external get : t -> int -> elt = "caml_float32_get"
  external set : t -> int -> elt -> unit = "caml_float32_set"
  external unsafe_get : t -> int -> elt = "caml_float32_unsafe_get"
  external unsafe_set : t -> int -> elt -> unit = "caml_float32_unsafe_set"
  external unsafe_blit : t -> int -> t -> int -> int -> unit = "ocaml_riot_float32_blit"

  let check name a first count =
    if first < 0 || count < 0 || first > length a - count then invalid_arg name

  let init count f =
    if count < 0 then invalid_arg "Float32.Array.init";
    let a = make count zero in
    for i = 0 to count - 1 do unsafe_set a i (f i) done;
    a

  let fill a first count x =
    check "Float32.Array.fill" a first count;
    for i = first to first + count - 1 do unsafe_set a i x done

  let blit source source_first target target_first count =
    check "Float32.Array.blit" source source_first count;
    check "Float32.Array.blit" target target_first count;
    unsafe_blit source source_first target target_first count

  let unsafe_sub a first count =
    let part = make count zero in
    unsafe_blit a first part 0 count;
    part

  let sub a first count =
    check "Float32.Array.sub" a first count;
    unsafe_sub a first count

  let copy a = unsafe_sub a 0 (length a)
  let iter f a = for i = 0 to length a - 1 do f (unsafe_get a i) done
  let iteri f a = for i = 0 to length a - 1 do f i (unsafe_get a i) done
  let map f a = init (length a) (fun i -> f (unsafe_get a i))

  let fold_left f first a =
    let result = ref first in
    for i = 0 to length a - 1 do result := f !result (unsafe_get a i) done;
    !result

  let of_array a = init (Array.length a) (fun i -> a.(i))
  let to_array a = Array.init (length a) (fun i -> unsafe_get a i)
end
