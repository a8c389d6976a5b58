(** Single-precision floats, for filters, control loops and the like.

    A [float] is a double, which every board computes in software. These numbers use the
    FPU of a chip that has one, such as the nRF52840, and are software elsewhere.

    {[
      module F = Riot.Float32

      type smoother = { gain : F.t; mutable level : F.t }

      let smooth s sample =
        s.level <- F.O.(s.level +. (s.gain *. (F.of_int sample -. s.level)));
        F.to_int s.level
    ]}

    {1 Results}

    Every function gives the same bits on every board, in the simulator and at build time.
    The four operations, {!sqrt} and {!of_float} are IEEE 754's: each rounds once, to the
    nearest and ties to even, with subnormal numbers. None are fused or reordered. There
    is just one NaN, which has no sign and no payload.

    To print a number, use [Printf "%g" (to_float x)]. ["%.9g"] shows enough to restore it.

    {1 Memory}

    A number takes no memory of the heap in a variable or an {!Array}, nor as the argument
    or result of a function that is only ever called by its name. The fields of records,
    tuples, constructors and [ref]s hold it in place, unless the program may compare, hash
    or marshal those whole, or hands them to a weak pointer, a finaliser or C.

    Elsewhere, such as in a list, an ordinary array or a call of an unknown function, it has a
    box of 12 bytes. That is made where it is needed, which may be where a field is read.

    {1 Polymorphic functions}

    [=], [<], [compare] and [Hashtbl.hash] treat numbers and their arrays as they do [float]
    and [float array]: the two zeros are equal, and {!nan} is equal to itself, and less than
    all else, only for [compare].

    [Marshal] keeps them exactly. It writes custom blocks, which desktop OCaml does not
    know: [riot.f32.1] is the four bytes of {!to_bits}, and [riot.f32s.1] four bytes of
    length and then the elements, all big-endian. The last digit is the format's version. *)

type t

(** {1 Conversions} *)

external of_float : float -> t = "ocaml_riot_float32_of_float"
(** The nearest number. For a literal, as in [of_float 0.1], it costs nothing at run time. *)

external to_float : t -> float = "ocaml_riot_float32_to_float"
(** Exact. *)

external of_int : int -> t = "caml_float32_of_int"
(** The nearest number, which up to 2{^24} is exact. *)

external to_int : t -> int = "ocaml_riot_float32_to_int"
(** Rounds toward zero. Beyond the range of [int] it gives [min_int] or [max_int], and for
    {!nan} 0. *)

external of_bits : int32 -> t = "caml_float32_of_bits"

external to_bits : t -> int32 = "ocaml_riot_float32_to_bits"
(** IEEE 754's layout. For {!nan} it is [0x7FC00000l]. *)

(** {1 Constants} *)

val zero : t
val one : t
val minus_one : t
val pi : t
val infinity : t
val neg_infinity : t
val nan : t

val max_float : t
(** The largest finite number, about 3.4e38. *)

val min_float : t
(** The smallest positive number that is not subnormal, about 1.2e-38. *)

val epsilon : t
(** The step from 1 to the next number, about 1.2e-7. *)

(** {1 Arithmetic} *)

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
(** The nearest whole number, with halves away from zero. *)

external rem : t -> t -> t = "ocaml_riot_float32_fmod"
(** [rem a b] is what is left of [a] after a whole number of [b]s. It has the sign of [a]. *)

external copy_sign : t -> t -> t = "ocaml_riot_float32_copy_sign"
(** [copy_sign a b] is [a] with the sign of [b], where {!nan} counts as positive. *)

(** {1 Comparison} *)

external compare : t -> t -> int = "ocaml_riot_float32_compare"
(** As [Stdlib.compare]. *)

val equal : t -> t -> bool
(** Whether {!compare} gives 0. Unlike [=], it holds for two NaNs. *)

external min : t -> t -> t = "ocaml_riot_float32_min"
(** As [Float.min]: {!nan} if either is, and -0 is less than 0. *)

external max : t -> t -> t = "ocaml_riot_float32_max"
val is_nan : t -> bool
val is_finite : t -> bool

(** {1 Functions}

    They are those of [Float], from Rust's [libm], and may be off in the last bit or two.
    Angles are in radians. {!sin}, {!cos}, {!tan}, {!asin}, {!hypot}, {!cbrt} and {!exp2} work in
    doubles inside, so an FPU does little for them: in a fast loop, read a table. *)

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

(** {1 Operators and arrays} *)

(** To be opened around an expression. Each comparison with {!nan} is false, but for [<>]. *)
module O : sig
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

(** Flat arrays, of four bytes an element and eight more. The functions are those of
    [Stdlib.Array], and raise [Invalid_argument] where those do. *)
module Array : sig
  type elt := t
  type t

  external make : int -> elt -> t = "ocaml_riot_float32_make"
  external length : t -> int = "caml_float32_length"
  external get : t -> int -> elt = "caml_float32_get"
  external set : t -> int -> elt -> unit = "caml_float32_set"
  external unsafe_get : t -> int -> elt = "caml_float32_unsafe_get"
  external unsafe_set : t -> int -> elt -> unit = "caml_float32_unsafe_set"
  val init : int -> (int -> elt) -> t
  val fill : t -> int -> int -> elt -> unit
  val blit : t -> int -> t -> int -> int -> unit
  val sub : t -> int -> int -> t
  val copy : t -> t
  val iter : (elt -> unit) -> t -> unit
  val iteri : (int -> elt -> unit) -> t -> unit
  val map : (elt -> elt) -> t -> t
  val fold_left : ('a -> elt -> 'a) -> 'a -> t -> 'a
  val of_array : elt array -> t
  val to_array : t -> elt array
end
