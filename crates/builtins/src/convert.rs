//! Doubles from other numbers, as bit patterns.

use crate::double::{BIAS, INFINITY, LEADING, QUIET, round};

#[inline(always)]
pub fn from_word(is_negative: bool, magnitude: u32) -> u64 {
    if magnitude == 0 {
        return 0;
    }
    let zeros = magnitude.leading_zeros();
    round(
        u64::from(is_negative) << 63,
        BIAS + 31 - zeros,
        u64::from(magnitude << zeros) << 21,
        0,
    )
}

pub fn from_long(is_negative: bool, magnitude: u64) -> u64 {
    if magnitude == 0 {
        return 0;
    }
    let zeros = magnitude.leading_zeros();
    let bits = magnitude << zeros;
    round(
        u64::from(is_negative) << 63,
        BIAS + 63 - zeros,
        bits >> 11,
        (bits as u32) << 21,
    )
}

#[inline(always)]
pub fn from_single(single: u32) -> u64 {
    let sign = u64::from(single >> 31) << 63;
    let (exponent, fraction) = (single >> 23 & 0xff, single & 0x7f_ffff);
    sign | match (exponent, fraction) {
        (0, 0) => 0,
        (0, _) => from_word(false, fraction) - 149 * LEADING,
        (0xff, 0) => INFINITY,
        (0xff, _) => INFINITY | QUIET | u64::from(fraction) << 29,
        _ => u64::from(exponent + BIAS - 127) << 52 | u64::from(fraction) << 29,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::double::tests::pairs;

    #[test]
    fn converts_like_the_hardware() {
        for (a, b) in pairs() {
            let long = (a.rotate_left(12) as i64) >> (b % 64);
            let (word, single) = (long as i32, (a >> 32) as u32);
            assert_eq!(
                from_long(long < 0, long.unsigned_abs()),
                (long as f64).to_bits()
            );
            assert_eq!(
                from_long(false, long as u64),
                (long as u64 as f64).to_bits()
            );
            assert_eq!(
                from_word(word < 0, word.unsigned_abs()),
                f64::from(word).to_bits()
            );
            // Miri, unlike the hardware, drops the payload of a NaN.
            let widened = f64::from(f32::from_bits(single));
            if !(cfg!(miri) && widened.is_nan()) {
                assert_eq!(from_single(single), widened.to_bits());
            }
        }
    }
}
