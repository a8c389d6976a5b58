//! Integers of every width: division, text, byte order and conversion from floats.
//! A `nativeint` is an `int32` but for its box.

use super::number::{parse, print};
use crate::{Predefined, Result, Runtime, System, Value};

fn to_decimal(runtime: &mut Runtime, number: i32) -> Result<Value> {
    runtime.string(print::decimal(
        number,
        &mut core::mem::MaybeUninit::uninit(),
    ))
}

/// Formats an integer that has the bits of `mask`.
#[inline(never)]
fn format_word(runtime: &mut Runtime, format: Value, number: i32, mask: u32) -> Result<Value> {
    runtime.format(format, |spec, text| {
        let magnitude = if spec.is_signed() {
            number.unsigned_abs()
        } else {
            number as u32 & mask
        };
        print::integer(spec, number < 0, magnitude.into(), text)
    })
}

fn format_int(runtime: &mut Runtime, format: Value, number: i32) -> Result<Value> {
    if runtime.word(format, 0) == u32::from_le_bytes(*b"%d\0\0") {
        return to_decimal(runtime, number);
    }
    format_word(runtime, format, number, u32::MAX >> 1)
}

fn format_int32(runtime: &mut Runtime, format: Value, number: i32) -> Result<Value> {
    format_word(runtime, format, number, u32::MAX)
}

fn format_int64(runtime: &mut Runtime, format: Value, number: i64) -> Result<Value> {
    runtime.format(format, |spec, text| {
        let magnitude = if spec.is_signed() {
            number.unsigned_abs()
        } else {
            number as u64
        };
        print::integer(spec, number < 0, magnitude, text)
    })
}

fn parse(runtime: &mut Runtime, text: Value, bits: u32, name: &str) -> Result<i64> {
    let number = parse::integer(runtime.bytes(text), bits);
    number
        .map(|number| number as i64)
        .ok_or_else(|| runtime.failure(name))
}

fn parse_int(runtime: &mut Runtime, text: Value) -> Result<i32> {
    Ok(parse(runtime, text, 31, "int_of_string")? as i32)
}

fn parse_int32(runtime: &mut Runtime, text: Value) -> Result<i32> {
    Ok(parse(runtime, text, 32, "Int32.of_string")? as i32)
}

fn parse_nativeint(runtime: &mut Runtime, text: Value) -> Result<i32> {
    Ok(parse(runtime, text, 32, "Nativeint.of_string")? as i32)
}

fn parse_int64(runtime: &mut Runtime, text: Value) -> Result<i64> {
    parse(runtime, text, 64, "Int64.of_string")
}

/// The operations that differ only in their type.
macro_rules! width {
    ($type:ty: $divide:ident, $remainder:ident, $compare:ident, $swap:ident, $of_float:ident, $to_float:ident) => {
        fn $divide(runtime: &mut Runtime, a: $type, b: $type) -> Result<$type> {
            if b == 0 {
                return Err(runtime.raise_constant(Predefined::DivisionByZero));
            }
            Ok(a.wrapping_div(b))
        }

        fn $remainder(runtime: &mut Runtime, a: $type, b: $type) -> Result<$type> {
            Ok(a.wrapping_sub($divide(runtime, a, b)?.wrapping_mul(b)))
        }

        fn $compare(_: &mut Runtime, a: $type, b: $type) -> i32 {
            a.cmp(&b) as i32
        }

        fn $swap(_: &mut Runtime, number: $type) -> $type {
            number.swap_bytes()
        }

        fn $of_float(_: &mut Runtime, x: f64) -> $type {
            x as $type
        }

        fn $to_float(_: &mut Runtime, number: $type) -> f64 {
            number as f64
        }
    };
}

width!(i32: divide32, remainder32, compare32, swap32, of_float32, to_float32);
width!(i64: divide64, remainder64, compare64, swap64, of_float64, to_float64);
use {
    divide32 as divide_native, of_float32 as of_float_native, remainder32 as remainder_native,
    swap32 as swap_native,
};

fn swap16(_: &mut Runtime, number: i32) -> i32 {
    (number as u16).swap_bytes().into()
}

fn bits_of_single(_: &mut Runtime, x: f64) -> i32 {
    (x as f32).to_bits() as i32
}

fn single_of_bits(_: &mut Runtime, bits: i32) -> f64 {
    f32::from_bits(bits as u32).into()
}

crate::primitives! {
    for System;
    to_decimal(Int) -> String, Pure = "ocaml_riot_string_of_int" as DecimalInt;
    format_int(Read, Int) -> String, Pure = "caml_format_int" as FormatInt and TakeIntegerFormat;
    format_int32(Read, Int32) -> String, Pure = "caml_int32_format" | "caml_nativeint_format" as TakeIntegerFormat;
    format_int64(Read, Int64) -> String, Pure = "caml_int64_format" as TakeIntegerFormat;
    parse_int(Read) -> Int, Local = "caml_int_of_string";
    parse_int32(Read) -> Int32, Local = "caml_int32_of_string";
    parse_nativeint(Read) -> Nativeint, Local = "caml_nativeint_of_string";
    parse_int64(Read) -> Int64, Local = "caml_int64_of_string";
    divide32(Int32, Int32) -> Int32, Local = "caml_int32_div";
    divide_native(Int32, Int32) -> Nativeint, Local = "caml_nativeint_div";
    divide64(Int64, Int64) -> Int64, Local = "caml_int64_div";
    remainder32(Int32, Int32) -> Int32, Local = "caml_int32_mod";
    remainder_native(Int32, Int32) -> Nativeint, Local = "caml_nativeint_mod";
    remainder64(Int64, Int64) -> Int64, Local = "caml_int64_mod";
    compare32(Int32, Int32) -> Int, Pure = "caml_int32_compare" | "caml_nativeint_compare" as Order32;
    compare64(Int64, Int64) -> Int, Pure = "caml_int64_compare" as Order64;
    swap16(Int) -> Int, Pure = "caml_bswap16";
    swap32(Int32) -> Int32, Pure = "caml_int32_bswap";
    swap_native(Int32) -> Nativeint, Pure = "caml_nativeint_bswap";
    swap64(Int64) -> Int64, Pure = "caml_int64_bswap";
    of_float32(Float) -> Int32, Pure = "caml_int32_of_float";
    of_float_native(Float) -> Nativeint, Pure = "caml_nativeint_of_float";
    of_float64(Float) -> Int64, Pure = "caml_int64_of_float";
    to_float32(Int32) -> Float, Pure = "caml_int32_to_float" | "caml_nativeint_to_float";
    to_float64(Int64) -> Float, Pure = "caml_int64_to_float";
    bits_of_single(Float) -> Int32, Pure = "caml_int32_bits_of_float";
    single_of_bits(Int32) -> Float, Pure = "caml_int32_float_of_bits";
}
