//! Operations on numbers. Ints stay tagged where that saves an instruction.
//!
//! A shift count is taken modulo the word size, as the stock runtime's is on x86.

use super::Fault;
use crate::{Memory, Value};

macro_rules! inlined {
    ($($(#[$doc:meta])* $name:ident($($operand:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {
        $($(#[$doc])* #[inline(always)] pub fn $name($($operand: $type),*) -> $result { $body })*
    };
}

#[inline(always)]
fn truth(holds: bool) -> u32 {
    Value::bool(holds).bits()
}

#[inline(always)]
fn float(bits: u64) -> f64 {
    f64::from_bits(bits)
}

/// What `as i32` makes of a float. In software, that cast compares three times before it converts.
#[inline(never)]
fn whole_part(bits: u64) -> i32 {
    const ONE: u32 = 1023;
    let (exponent, is_negative) = ((bits >> 52) as u32 & 0x7ff, (bits as i64) < 0);
    let magnitude = match exponent.wrapping_sub(ONE) {
        power @ ..31 => ((bits >> 21) as u32 | 1 << 31) >> (31 - power),
        _ if exponent < ONE || bits << 1 > 0x7ff << 53 => 0,
        _ => i32::MAX as u32 + u32::from(is_negative),
    } as i32;
    if is_negative {
        magnitude.wrapping_neg()
    } else {
        magnitude
    }
}

#[inline(always)]
fn single(bits: u32) -> f32 {
    f32::from_bits(bits)
}

#[inline(always)]
fn divisor(int: u32) -> Result<i32, Fault> {
    match untag(int) as i32 {
        0 => Err(Fault::DivisionByZero),
        divisor => Ok(divisor),
    }
}

#[inline(always)]
fn quotient(int: u32, divisor: i32) -> u32 {
    // SAFETY: `divisor` has ruled out 0, and an int is never `i32::MIN`.
    unsafe { (untag(int) as i32).checked_div(divisor).unwrap_unchecked() as u32 }
}

inlined! {
    add(a: u32, b: u32) -> u32 = a.wrapping_add(b.wrapping_sub(1));
    sub(a: u32, b: u32) -> u32 = a.wrapping_sub(b).wrapping_add(1);
    mul(a: u32, b: u32) -> u32 = untag(a).wrapping_mul(b.wrapping_sub(1)).wrapping_add(1);
    div(_memory: Memory, a: u32, b: u32) -> Result<u32, Fault> =
        divisor(b).map(|by| retag(quotient(a, by)));
    rem(_memory: Memory, a: u32, b: u32) -> Result<u32, Fault> =
        divisor(b).map(|by| retag(untag(a).wrapping_sub(mul32(quotient(a, by), by as u32))));
    and(a: u32, b: u32) -> u32 = a & b;
    or(a: u32, b: u32) -> u32 = a | b;
    xor(a: u32, b: u32) -> u32 = a ^ b | 1;
    lsl(a: u32, count: u32) -> u32 = lsl32(a.wrapping_sub(1), count) | 1;
    lsr(a: u32, count: u32) -> u32 = lsr32(a, count) | 1;
    asr(a: u32, count: u32) -> u32 = asr32(a, count) | 1;
    /// The negation of a boolean.
    not(a: u32) -> u32 = 4u32.wrapping_sub(a);
    is_int(a: u32) -> u32 = truth(a & 1 != 0);
    /// Physical equality.
    eq(a: u32, b: u32) -> u32 = truth(a == b);
    lt(a: u32, b: u32) -> u32 = truth((a as i32) < b as i32);
    /// Less than, with both taken as unsigned.
    below(a: u32, b: u32) -> u32 = truth(a < b);
    /// `compare` on ints.
    order(a: u32, b: u32) -> u32 = retag((a as i32).cmp(&(b as i32)) as u32);

    add32(a: u32, b: u32) -> u32 = a.wrapping_add(b);
    sub32(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
    mul32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    and32(a: u32, b: u32) -> u32 = a & b;
    or32(a: u32, b: u32) -> u32 = a | b;
    xor32(a: u32, b: u32) -> u32 = a ^ b;
    lsl32(a: u32, count: u32) -> u32 = a.wrapping_shl(untag(count));
    lsr32(a: u32, count: u32) -> u32 = a.wrapping_shr(untag(count));
    asr32(a: u32, count: u32) -> u32 = (a as i32).wrapping_shr(untag(count)) as u32;
    eq32(a: u32, b: u32) -> u32 = eq(a, b);
    lt32(a: u32, b: u32) -> u32 = lt(a, b);
    /// From an int to its 32 bits.
    untag(int: u32) -> u32 = Value(int).as_int() as u32;
    /// From 32 bits to the int of the low 31.
    retag(raw: u32) -> u32 = Value::int(raw as i32).bits();

    add64(a: u64, b: u64) -> u64 = a.wrapping_add(b);
    sub64(a: u64, b: u64) -> u64 = a.wrapping_sub(b);
    mul64(a: u64, b: u64) -> u64 = a.wrapping_mul(b);
    and64(a: u64, b: u64) -> u64 = a & b;
    or64(a: u64, b: u64) -> u64 = a | b;
    xor64(a: u64, b: u64) -> u64 = a ^ b;
    lsl64(a: u64, count: u32) -> u64 = a.wrapping_shl(untag(count));
    lsr64(a: u64, count: u32) -> u64 = a.wrapping_shr(untag(count));
    asr64(a: u64, count: u32) -> u64 = (a as i64).wrapping_shr(untag(count)) as u64;
    eq64(a: u64, b: u64) -> u32 = truth(a == b);
    lt64(a: u64, b: u64) -> u32 = truth((a as i64) < b as i64);
    /// Extends the sign.
    widen(a: u32) -> u64 = a as i32 as u64;
    narrow(a: u64) -> u32 = a as u32;

    float_add(a: u64, b: u64) -> u64 = (float(a) + float(b)).to_bits();
    float_sub(a: u64, b: u64) -> u64 = (float(a) - float(b)).to_bits();
    float_mul(a: u64, b: u64) -> u64 = (float(a) * float(b)).to_bits();
    float_div(a: u64, b: u64) -> u64 = (float(a) / float(b)).to_bits();
    float_neg(a: u64) -> u64 = (-float(a)).to_bits();
    float_abs(a: u64) -> u64 = float(a).abs().to_bits();
    float_eq(a: u64, b: u64) -> u32 = truth(float(a) == float(b));
    float_lt(a: u64, b: u64) -> u32 = truth(float(a) < float(b));
    float_le(a: u64, b: u64) -> u32 = truth(float(a) <= float(b));
    float_of_int(int: u32) -> u64 = f64::from(untag(int) as i32).to_bits();
    int_of_float(a: u64) -> u32 = retag(whole_part(a) as u32);

    single_add(a: u32, b: u32) -> u32 = (single(a) + single(b)).to_bits();
    single_sub(a: u32, b: u32) -> u32 = (single(a) - single(b)).to_bits();
    single_mul(a: u32, b: u32) -> u32 = (single(a) * single(b)).to_bits();
    single_div(a: u32, b: u32) -> u32 = (single(a) / single(b)).to_bits();
    single_eq(a: u32, b: u32) -> u32 = truth(single(a) == single(b));
    single_lt(a: u32, b: u32) -> u32 = truth(single(a) < single(b));
    single_le(a: u32, b: u32) -> u32 = truth(single(a) <= single(b));
    single_of_int(int: u32) -> u32 = (untag(int) as i32 as f32).to_bits();
}

#[cfg(test)]
mod tests {
    #[test]
    fn takes_the_whole_part_as_a_cast_does() {
        for top in (0..1 << 12).step_by(if cfg!(miri) { 63 } else { 1 }) {
            for fraction in [0, 1, 1 << 21, 1 << 22, 0x5_a5a5_1234_5678, (1 << 52) - 1] {
                let bits = top << 52 | fraction;
                assert_eq!(
                    super::whole_part(bits),
                    f64::from_bits(bits) as i32,
                    "{bits:#x}"
                );
            }
        }
    }
}
