//! Floats. The functions come from `libm`, so the host and every board give the same results.

use super::compare::{INFINITY, float_order};
use super::number::{parse, print};
use crate::{Result, Runtime, System, Value};
use core::num::FpCategory;

macro_rules! from_libm {
    ($arguments:tt: $($name:ident)*) => { $(from_libm!(@one $name $arguments);)* };
    (@one $name:ident ($($argument:ident),*)) => {
        // Some have large frames, which inlined would lie on the C stack all the time.
        #[inline(never)]
        fn $name(_: &mut Runtime, $($argument: f64),*) -> f64 {
            libm::$name($($argument),*)
        }
    };
}

from_libm!((x): sqrt cbrt exp exp2 expm1 log log2 log10 log1p erf erfc ceil floor trunc round);
from_libm!((x): sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);
from_libm!((x, y): atan2 pow fmod hypot copysign nextafter);
from_libm!((x, y, z): fma);

fn ldexp(_: &mut Runtime, x: f64, exponent: i32) -> f64 {
    libm::scalbn(x, exponent)
}

fn frexp(runtime: &mut Runtime, x: f64) -> Result<Value> {
    let (fraction, exponent) = libm::frexp(x);
    let fraction = runtime.box_float(fraction)?;
    runtime.block(0, [fraction, Value::int(exponent)])
}

fn modf(runtime: &mut Runtime, x: f64) -> Result<Value> {
    let (fraction, whole) = libm::modf(x);
    let parts = [runtime.box_float(fraction)?, runtime.box_float(whole)?];
    runtime.block(0, parts)
}

fn is_negative(_: &mut Runtime, x: f64) -> bool {
    x.is_sign_negative()
}

/// A constructor of `Stdlib.fpclass`.
fn classify(_: &mut Runtime, x: f64) -> i32 {
    match x.classify() {
        FpCategory::Normal => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Zero => 2,
        FpCategory::Infinite => 3,
        FpCategory::Nan => 4,
    }
}

fn compare(_: &mut Runtime, a: f64, b: f64) -> i32 {
    float_order(a.to_bits(), b.to_bits(), INFINITY, true)
}

fn format(runtime: &mut Runtime, format: Value, x: f64) -> Result<Value> {
    let mut is_known = true;
    let string = runtime.format(format, |spec, text| {
        is_known &= spec.is_float();
        print::float(spec, x, text)
    })?;
    is_known
        .then_some(string)
        .ok_or_else(|| runtime.invalid_argument("format_float: bad conversion"))
}

fn format_hexadecimal(runtime: &mut Runtime, x: f64, precision: i32, sign: i32) -> Result<Value> {
    runtime.compose(|text| print::hexadecimal(x, precision.try_into().ok(), sign as u8, text))
}

fn parse(runtime: &mut Runtime, text: Value) -> Result<f64> {
    parse::float(runtime.bytes(text)).ok_or_else(|| runtime.failure("float_of_string"))
}

crate::primitives! {
    for System;
    sqrt(Float) -> Float, Pure = "caml_sqrt_float";
    cbrt(Float) -> Float, Pure = "caml_cbrt_float";
    exp(Float) -> Float, Pure = "caml_exp_float";
    exp2(Float) -> Float, Pure = "caml_exp2_float";
    expm1(Float) -> Float, Pure = "caml_expm1_float";
    log(Float) -> Float, Pure = "caml_log_float";
    log2(Float) -> Float, Pure = "caml_log2_float";
    log10(Float) -> Float, Pure = "caml_log10_float";
    log1p(Float) -> Float, Pure = "caml_log1p_float";
    sin(Float) -> Float, Pure = "caml_sin_float";
    cos(Float) -> Float, Pure = "caml_cos_float";
    tan(Float) -> Float, Pure = "caml_tan_float";
    asin(Float) -> Float, Pure = "caml_asin_float";
    acos(Float) -> Float, Pure = "caml_acos_float";
    atan(Float) -> Float, Pure = "caml_atan_float";
    sinh(Float) -> Float, Pure = "caml_sinh_float";
    cosh(Float) -> Float, Pure = "caml_cosh_float";
    tanh(Float) -> Float, Pure = "caml_tanh_float";
    asinh(Float) -> Float, Pure = "caml_asinh_float";
    acosh(Float) -> Float, Pure = "caml_acosh_float";
    atanh(Float) -> Float, Pure = "caml_atanh_float";
    erf(Float) -> Float, Pure = "caml_erf_float";
    erfc(Float) -> Float, Pure = "caml_erfc_float";
    ceil(Float) -> Float, Pure = "caml_ceil_float";
    floor(Float) -> Float, Pure = "caml_floor_float";
    trunc(Float) -> Float, Pure = "caml_trunc_float";
    round(Float) -> Float, Pure = "caml_round_float";
    atan2(Float, Float) -> Float, Pure = "caml_atan2_float";
    pow(Float, Float) -> Float, Pure = "caml_power_float";
    fmod(Float, Float) -> Float, Pure = "caml_fmod_float";
    hypot(Float, Float) -> Float, Pure = "caml_hypot_float";
    copysign(Float, Float) -> Float, Pure = "caml_copysign_float";
    nextafter(Float, Float) -> Float, Pure = "caml_nextafter_float";
    fma(Float, Float, Float) -> Float, Pure = "caml_fma_float";
    ldexp(Float, Int) -> Float, Pure = "caml_ldexp_float";
    frexp(Float) -> Any, Pure = "caml_frexp_float";
    modf(Float) -> Any, Pure = "caml_modf_float";
    is_negative(Float) -> Bool, Pure = "caml_signbit_float";
    classify(Float) -> Int, Pure = "caml_classify_float";
    compare(Float, Float) -> Int, Pure = "caml_float_compare" as OrderFloats;
    format(Read, Float) -> String, Local = "caml_format_float";
    format_hexadecimal(Float, Int, Int) -> String, Pure = "caml_hexstring_of_float";
    parse(Read) -> Float, Local = "caml_float_of_string";
}
