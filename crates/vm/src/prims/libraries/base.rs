//! Jane Street's base, and ocaml_intrinsics_kernel, which it uses from 0.17 on.
//!
//! Its two primitives on backtraces are with the others, in `backtraces` and in the monitor.

use crate::prims::hash::Hasher;
use crate::prims::strings::create_bytes;
use crate::prims::sys::zero;
use crate::{Runtime, System, Value};

// A hash's state is an int. So between two steps it loses its top bit, and gets the sign's there.

fn fold_int(_: &mut Runtime, state: i32, number: i32) -> i32 {
    Hasher(state as u32).word(number as u32).0 as i32
}

fn fold_int64(_: &mut Runtime, state: i32, number: i64) -> i32 {
    let low = Hasher(state as u32).word(number as u32);
    low.word((number >> 32) as u32).0 as i32
}

fn fold_float(_: &mut Runtime, state: i32, x: f64) -> i32 {
    Hasher(state as u32).double(x.to_bits()).0 as i32
}

fn fold_string(runtime: &mut Runtime, state: i32, string: Value) -> i32 {
    Hasher(state as u32).string(runtime.memory, string).0 as i32
}

fn finish_hash(_: &mut Runtime, state: i32) -> i32 {
    Hasher(state as u32).finish()
}

fn hash_float(_: &mut Runtime, x: f64) -> i32 {
    Hasher(0).double(x.to_bits()).finish()
}

fn hash_string(runtime: &mut Runtime, string: Value) -> i32 {
    Hasher(0).string(runtime.memory, string).finish()
}

/// The operations that differ only in their type. Base has checked that the exponent is not negative.
macro_rules! width {
    ($type:ty: $leading:ident, $trailing:ident, $ones:ident, $power:ident) => {
        fn $leading(_: &mut Runtime, number: $type) -> i32 {
            number.leading_zeros() as i32
        }

        fn $trailing(_: &mut Runtime, number: $type) -> i32 {
            number.trailing_zeros() as i32
        }

        fn $ones(_: &mut Runtime, number: $type) -> i32 {
            number.count_ones() as i32
        }

        fn $power(_: &mut Runtime, mut base: $type, mut exponent: $type) -> $type {
            let mut product: $type = 1;
            while exponent > 0 {
                if exponent & 1 != 0 {
                    product = product.wrapping_mul(base);
                }
                (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
            }
            product
        }
    };
}

width!(i32: leading32, trailing32, ones32, power);
width!(i64: leading64, trailing64, ones64, power64);

// An int has 31 bits.

fn leading(_: &mut Runtime, number: i32) -> i32 {
    (number << 1 | 1).leading_zeros() as i32
}

fn trailing(_: &mut Runtime, number: i32) -> i32 {
    (number | i32::MIN).trailing_zeros() as i32
}

fn ones(_: &mut Runtime, number: i32) -> i32 {
    (number << 1).count_ones() as i32
}

// If either is a NaN, these give the second.

fn lesser(_: &mut Runtime, a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

fn greater(_: &mut Runtime, a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

crate::primitives! {
    for System;
    fold_int(Int, Int) -> Int, Pure = "Base_internalhash_fold_int";
    fold_int64(Int, Int64) -> Int, Pure = "Base_internalhash_fold_int64";
    fold_float(Int, Float) -> Int, Pure = "Base_internalhash_fold_float";
    fold_string(Int, Read) -> Int, Pure = "Base_internalhash_fold_string";
    finish_hash(Int) -> Int, Pure = "Base_internalhash_get_hash_value";
    hash_float(Float) -> Int, Pure = "Base_hash_double";
    hash_string(Read) -> Int, Pure = "Base_hash_string";
    leading(Int) -> Int, Pure = "Base_int_math_int_clz" | "caml_int_clz";
    trailing(Int) -> Int, Pure = "Base_int_math_int_ctz" | "caml_int_ctz";
    ones(Int) -> Int, Pure = "Base_int_math_int_popcount" | "caml_int_popcnt";
    leading32(Int32) -> Int, Pure
        = "Base_int_math_int32_clz" | "Base_int_math_nativeint_clz" | "caml_int32_clz" | "caml_nativeint_clz";
    trailing32(Int32) -> Int, Pure
        = "Base_int_math_int32_ctz" | "Base_int_math_nativeint_ctz" | "caml_int32_ctz" | "caml_nativeint_ctz";
    ones32(Int32) -> Int, Pure = "caml_int32_popcnt" | "caml_nativeint_popcnt";
    leading64(Int64) -> Int, Pure = "Base_int_math_int64_clz" | "caml_int64_clz";
    trailing64(Int64) -> Int, Pure = "Base_int_math_int64_ctz" | "caml_int64_ctz";
    ones64(Int64) -> Int, Pure = "caml_int64_popcnt";
    power(Int, Int) -> Int, Pure = "Base_int_math_int_pow_stub";
    power64(Int64, Int64) -> Int64, Pure = "Base_int_math_int64_pow_stub";
    lesser(Float, Float) -> Float, Pure = "caml_sse2_float64_min_bytecode";
    greater(Float, Float) -> Float, Pure = "caml_sse2_float64_max_bytecode";
    create_bytes(Int) -> String, Local = "Base_unsafe_create_local_bytes";
    zero(Unit) -> Int, Pure = "Base_am_testing" | "caml_dummy_obj_is_stack";
}
