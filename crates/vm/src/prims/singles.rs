//! `Riot.Float32`, less its arithmetic and its access to arrays, which are operations.
//!
//! Processors differ in the sign and the payload of the NaNs that they compute. Mending each result
//! would cost more than computing it, so instead nothing here lets a program see those bits.

use super::compare::float_order;
use super::hash::Hasher;
use crate::block::{MAX_WORDS, kind, tag};
use crate::{Memory, Result, Runtime, System, Value};

const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0xff << 23;
/// The one NaN that a program sees.
const NAN: u32 = INFINITY | 1 << 22;

/// How many elements of an array its hash depends on.
const HASHED: u32 = 64;

#[inline(always)]
pub(super) fn canonical(bits: u32) -> u32 {
    if bits & !SIGN > INFINITY { NAN } else { bits }
}

/// How many singles follow the kind of a box or an array.
#[inline(always)]
pub(super) fn count(memory: Memory, block: Value) -> u32 {
    memory.header(block).fields() - 1
}

#[inline(always)]
fn order_of_bits(a: u32, b: u32, total: bool) -> i32 {
    let [a, b, infinity] = [a, b, INFINITY].map(|bits| u64::from(bits) << 32);
    float_order(a, b, infinity, total)
}

/// What polymorphic comparison gives for two boxes or two arrays, as it does for floats.
#[inline(always)]
pub(super) fn order(memory: Memory, a: Value, b: Value, total: bool) -> i32 {
    let (count, other) = (count(memory, a), count(memory, b));
    let (mut order, mut index) = (count as i32 - other as i32, 0);
    while order == 0 && index < count {
        index += 1;
        order = order_of_bits(memory.word(a, index), memory.word(b, index), total);
    }
    order
}

/// The hash of a box or an array. All NaNs hash alike, and so do the two zeros.
#[inline(always)]
pub(super) fn hash(memory: Memory, block: Value) -> u32 {
    let words = (0..count(memory, block).min(HASHED)).map(|index| memory.word(block, index + 1));
    let words = words.map(|bits| if bits == SIGN { 0 } else { canonical(bits) });
    words.fold(Hasher(0), Hasher::word).0
}

macro_rules! from_libm {
    ($arguments:tt: $($name:ident)*) => { $(from_libm!(@one $name $arguments);)* };
    (@one $name:ident ($($argument:ident),*)) => {
        // Some have large frames, which inlined would lie on the C stack all the time.
        #[inline(never)]
        fn $name(_: &mut Runtime, $($argument: f32),*) -> f32 {
            libm::Libm::<f32>::$name($($argument),*)
        }
    };
}

from_libm!((x): cbrt exp exp2 expm1 log log2 log10 log1p ceil floor trunc round);
from_libm!((x): sin cos tan asin acos atan sinh cosh tanh);
from_libm!((x, y): atan2 pow fmod hypot);

#[inline(always)]
fn sqrt(_: &mut Runtime, x: f32) -> f32 {
    // Without `std`, Rust has no name for the FPU's instruction.
    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    // SAFETY: it touches only its register and the FPU's flags, and this ABI implies an FPU.
    unsafe {
        let mut x = x;
        core::arch::asm!(
            "vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0",
            inout(reg) x, out("s0") _, options(pure, nomem, nostack),
        );
        x
    }
    #[cfg(not(all(target_arch = "arm", target_abi = "eabihf")))]
    libm::sqrtf(x)
}

#[inline(always)]
fn copy_sign(_: &mut Runtime, x: f32, sign: f32) -> f32 {
    f32::from_bits(x.to_bits() & !SIGN | canonical(sign.to_bits()) & SIGN)
}

#[inline(always)]
fn min(_: &mut Runtime, a: f32, b: f32) -> f32 {
    if a < b {
        a
    } else if b < a {
        b
    } else {
        // They are equal but for the sign of a zero, or one is a NaN, whose bits make the result one.
        f32::from_bits(a.to_bits() | b.to_bits())
    }
}

#[inline(always)]
fn max(runtime: &mut Runtime, a: f32, b: f32) -> f32 {
    -min(runtime, -a, -b)
}

fn compare(_: &mut Runtime, a: f32, b: f32) -> i32 {
    order_of_bits(a.to_bits(), b.to_bits(), true)
}

fn of_float(_: &mut Runtime, x: f64) -> f32 {
    x as f32
}

fn to_float(_: &mut Runtime, x: f32) -> f64 {
    // Widening need not keep the sign of a NaN.
    match canonical(x.to_bits()) {
        NAN => f64::from_bits(0x7ff8 << 48),
        _ => x.into(),
    }
}

#[inline(always)]
fn to_int(_: &mut Runtime, x: f32) -> i32 {
    (x as i32).clamp(Value::MIN_INT, Value::MAX_INT)
}

#[inline(always)]
fn to_bits(_: &mut Runtime, x: f32) -> i32 {
    canonical(x.to_bits()) as i32
}

fn make(runtime: &mut Runtime, len: i32, element: f32) -> Result<Value> {
    if len as u32 >= MAX_WORDS {
        return Err(runtime.invalid_argument("Float32.Array.make"));
    }
    let array = runtime.alloc_filled(tag::CUSTOM, 1 + len as u32, Value(element.to_bits()))?;
    runtime.set_int(array, 0, kind::SINGLES);
    Ok(array)
}

/// The library has checked the ranges.
fn blit(runtime: &mut Runtime, from: Value, from_at: i32, to: Value, to_at: i32, len: i32) {
    let address = |array: Value, index: i32| array.address_of(1 + index as u32);
    runtime.move_words(address(from, from_at), address(to, to_at), len as u32);
}

crate::primitives! {
    for System;
    sqrt(Single) -> Single, Pure = "ocaml_riot_float32_sqrt";
    cbrt(Single) -> Single, Pure = "ocaml_riot_float32_cbrt";
    exp(Single) -> Single, Pure = "ocaml_riot_float32_exp";
    exp2(Single) -> Single, Pure = "ocaml_riot_float32_exp2";
    expm1(Single) -> Single, Pure = "ocaml_riot_float32_expm1";
    log(Single) -> Single, Pure = "ocaml_riot_float32_log";
    log2(Single) -> Single, Pure = "ocaml_riot_float32_log2";
    log10(Single) -> Single, Pure = "ocaml_riot_float32_log10";
    log1p(Single) -> Single, Pure = "ocaml_riot_float32_log1p";
    ceil(Single) -> Single, Pure = "ocaml_riot_float32_ceil";
    floor(Single) -> Single, Pure = "ocaml_riot_float32_floor";
    trunc(Single) -> Single, Pure = "ocaml_riot_float32_trunc";
    round(Single) -> Single, Pure = "ocaml_riot_float32_round";
    sin(Single) -> Single, Pure = "ocaml_riot_float32_sin";
    cos(Single) -> Single, Pure = "ocaml_riot_float32_cos";
    tan(Single) -> Single, Pure = "ocaml_riot_float32_tan";
    asin(Single) -> Single, Pure = "ocaml_riot_float32_asin";
    acos(Single) -> Single, Pure = "ocaml_riot_float32_acos";
    atan(Single) -> Single, Pure = "ocaml_riot_float32_atan";
    sinh(Single) -> Single, Pure = "ocaml_riot_float32_sinh";
    cosh(Single) -> Single, Pure = "ocaml_riot_float32_cosh";
    tanh(Single) -> Single, Pure = "ocaml_riot_float32_tanh";
    atan2(Single, Single) -> Single, Pure = "ocaml_riot_float32_atan2";
    pow(Single, Single) -> Single, Pure = "ocaml_riot_float32_pow";
    fmod(Single, Single) -> Single, Pure = "ocaml_riot_float32_fmod";
    hypot(Single, Single) -> Single, Pure = "ocaml_riot_float32_hypot";
    copy_sign(Single, Single) -> Single, Pure = "ocaml_riot_float32_copy_sign";
    min(Single, Single) -> Single, Pure = "ocaml_riot_float32_min";
    max(Single, Single) -> Single, Pure = "ocaml_riot_float32_max";
    compare(Single, Single) -> Int, Pure = "ocaml_riot_float32_compare" as OrderSingles;
    of_float(Float) -> Single, Pure = "ocaml_riot_float32_of_float" as SingleOfFloat;
    to_float(Single) -> Float, Pure = "ocaml_riot_float32_to_float";
    to_int(Single) -> Int, Pure = "ocaml_riot_float32_to_int";
    to_bits(Single) -> Int32, Pure = "ocaml_riot_float32_to_bits";
    make(Int, Single) -> Any, Local = "ocaml_riot_float32_make" as MakeSingles and Needs(Singles);
    blit(Read, Int, Write, Int, Int) -> Unit, Local = "ocaml_riot_float32_blit";
}
