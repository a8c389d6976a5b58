//! IEEE 754 double-precision addition, division and comparison, on bit patterns.
//!
//! libgcc's Thumb-2 routines misround some differences (2^17 - 2.3e-5, in GCC 12), divide a bit at a
//! time, and compare through three layers of calls. Their multiplication is right and hard to beat,
//! so there is none here.
//!
//! A *significand* has its leading bit at [`LEADING`], and a *rest* is the 32 bits below it, the last
//! of which is also set if any further bit is. Exponents are biased.

pub const SIGN: u64 = 1 << 63;
pub const INFINITY: u64 = 0x7ff << 52;
pub const LEADING: u64 = 1 << 52;
pub const QUIET: u64 = 1 << 51;
const SPECIAL: u32 = 0x7ff;
pub const BIAS: u32 = 1023;

#[inline(always)]
fn exponent(x: u64) -> u32 {
    (x >> 52) as u32 & SPECIAL
}

#[inline(always)]
fn is_normal(exponent: u32) -> bool {
    exponent.wrapping_sub(1) < SPECIAL - 1
}

#[inline(always)]
fn is_nan(x: u64) -> bool {
    x & !SIGN > INFINITY
}

#[inline(always)]
pub fn equal(a: u64, b: u64) -> bool {
    if a == b {
        !is_nan(a)
    } else {
        (a | b) << 1 == 0
    }
}

#[inline(always)]
pub fn less(a: u64, b: u64) -> bool {
    precedes(a, b) && (a | b) << 1 != 0
}

#[inline(always)]
pub fn at_most(a: u64, b: u64) -> bool {
    precedes(a, b) || equal(a, b)
}

/// Like [`less`], except that -0 precedes +0. Only a negative NaN would come first by its bits, and
/// only a positive one last.
#[inline(always)]
fn precedes(a: u64, b: u64) -> bool {
    if a & SIGN == 0 {
        a < b && b <= INFINITY
    } else {
        b < a && a <= SIGN | INFINITY && !is_nan(b)
    }
}

/// The NaN that Arm's FPU gives: an operand's, made quiet, or else the positive default.
#[inline(always)]
fn nan(a: u64, b: u64) -> u64 {
    QUIET
        | match (is_nan(a), is_nan(b)) {
            (true, _) => a,
            (_, true) => b,
            _ => INFINITY,
        }
}

/// The exponent and significand of a finite number other than zero.
#[inline(always)]
fn unpack(x: u64) -> (i32, u64) {
    let (mut exponent, mut significand) = (exponent(x) as i32, x & (LEADING - 1));
    if exponent == 0 {
        significand <<= 1;
        while significand < LEADING {
            (exponent, significand) = (exponent - 1, significand << 1);
        }
    }
    (exponent, significand | LEADING)
}

#[inline(always)]
fn halve(significand: u64, rest: u32) -> (u64, u32) {
    (
        significand >> 1,
        (significand as u32) << 31 | rest >> 1 | rest & 1,
    )
}

/// The nearest double, or of two the even one. The exponent is that of a normal number.
#[inline(always)]
pub fn round(sign: u64, exponent: u32, significand: u64, rest: u32) -> u64 {
    let up = rest | (significand as u32 & 1) > 1 << 31;
    // The leading bit, and any carry, run on into the exponent.
    (sign | u64::from(exponent - 1) << 52) + significand + u64::from(up)
}

/// Like [`round`], for any exponent.
#[inline(always)]
fn pack(sign: u64, mut exponent: i32, mut significand: u64, mut rest: u32) -> u64 {
    if !is_normal(exponent as u32) {
        if exponent > 0 {
            return sign | INFINITY;
        }
        for _ in exponent.max(-54)..1 {
            (significand, rest) = halve(significand, rest);
        }
        exponent = 1;
    }
    round(sign, exponent as u32, significand, rest)
}

/// What to add in order to subtract `x`. A NaN keeps its sign.
#[inline(always)]
pub fn negate_number(x: u64) -> u64 {
    if exponent(x) == SPECIAL && x << 12 != 0 {
        x
    } else {
        x ^ SIGN
    }
}

#[inline(always)]
pub fn add(a: u64, b: u64) -> u64 {
    let (large, small) = if a & !SIGN < b & !SIGN {
        (b, a)
    } else {
        (a, b)
    };
    let (mut high, low) = (exponent(large), exponent(small));
    let subtracts = (large ^ small) & SIGN != 0;
    let mut sum = large & (LEADING - 1) | LEADING;
    let mut addend = small & (LEADING - 1) | LEADING;
    let (mut shift, mut rest) = (high - low, 0);
    if high == SPECIAL {
        return if is_nan(large) || large ^ small == SIGN {
            nan(large, 0)
        } else {
            large
        };
    }
    if low == 0 {
        if high == 0 {
            // Zeros and subnormal numbers have one scale, and their sums are exact.
            return match (subtracts, large ^ small == SIGN) {
                (false, _) => large + (addend - LEADING),
                (true, false) => large - (addend - LEADING),
                (true, true) => 0,
            };
        }
        (shift, addend) = (shift - 1, addend - LEADING);
    }

    if shift >= 32 {
        if shift > 55 {
            return large;
        }
        shift -= 32;
        rest = addend as u32 >> shift | u32::from(shifted_out(addend as u32, shift) != 0);
        addend >>= 32;
    }
    let (upper, lower) = ((addend >> 32) as u32, addend as u32);
    rest |= shifted_out(lower, shift);
    addend =
        u64::from(upper >> shift) << 32 | u64::from(lower >> shift | shifted_out(upper, shift));

    if subtracts {
        sum = sum - addend - u64::from(rest != 0);
        rest = rest.wrapping_neg();
        while sum < LEADING && high > 1 {
            if sum | u64::from(rest) == 0 {
                return 0;
            }
            (sum, rest, high) = (sum << 1 | u64::from(rest >> 31), rest << 1, high - 1);
            // Only operands that nearly cancel lose many bits, and by now they have no rest.
            while sum < LEADING >> 6 && high > 6 {
                (sum, high) = (sum << 6, high - 6);
            }
        }
        if high == 1 && sum == 0 {
            return 0;
        }
    } else {
        sum += addend;
        if sum >= 2 * LEADING {
            (sum, rest) = halve(sum, rest);
            high += 1;
            if high == SPECIAL {
                return large & SIGN | INFINITY;
            }
        }
    }
    round(large & SIGN, high, sum, rest)
}

/// The bits that `word >> shift` loses, at the top of a word.
#[inline(always)]
fn shifted_out(word: u32, shift: u32) -> u32 {
    word << 1 << (31 - shift)
}

#[inline(always)]
pub fn divide(a: u64, b: u64) -> u64 {
    let sign = (a ^ b) & SIGN;
    let is_regular = |x: u64| x << 1 != 0 && exponent(x) != SPECIAL;
    let is_usual = is_normal(exponent(a)) && is_normal(exponent(b));
    if !(is_usual || is_regular(a) && is_regular(b)) {
        return match (a & !SIGN).cmp(&(b & !SIGN)) {
            core::cmp::Ordering::Less if !is_nan(b) => sign,
            core::cmp::Ordering::Greater if !is_nan(a) => sign | INFINITY,
            _ => nan(a, b),
        };
    }
    let ((left, mut x), (right, y)) = (unpack(a), unpack(b));
    let mut exponent = left - right + BIAS as i32;
    if x < y {
        (x, exponent) = (x << 1, exponent - 1);
    }

    // At most 2^84 / y and good to 28 bits: a 16-bit estimate, and one step of Newton's method.
    let wide = |a: u32, b: u32| u64::from(a) * u64::from(b);
    let top = (y >> 21) as u32;
    let estimate = (u32::MAX / ((top >> 16) + 1)) << 15;
    let error = (1 << 63) - wide(estimate, top) - u64::from(estimate);
    let reciprocal = estimate + (wide(estimate, (error >> 31) as u32) >> 32) as u32;

    // Two digits of long division. Each is never too large, and leaves less than twice `y`.
    let digit = |remainder: u64, bits: u32| {
        let digit = (wide((remainder >> 22) as u32, reciprocal) >> (62 - bits)) as u32;
        (
            digit,
            (remainder << bits).wrapping_sub(y.wrapping_mul(digit.into())),
        )
    };
    let (first, remainder) = digit(x, 26);
    let (mut second, mut remainder) = digit(remainder, 27);
    while remainder >= y {
        (second, remainder) = (second + 1, remainder - y);
    }
    let significand = (u64::from(first) << 26) + u64::from(second >> 1);
    pack(
        sign,
        exponent,
        significand,
        second << 31 | u32::from(remainder != 0),
    )
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// Pairs of numbers that are close in size or at the ends of the range, with long runs of equal bits.
    pub fn pairs() -> impl Iterator<Item = (u64, u64)> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut number = move |near: u64| {
            let exponent = match random.u8(..8) {
                0 => random.u64(..3),
                1 => random.u64(0x7fd..0x800),
                2 => random.u64(..0x800),
                3 => (0x7fe - near.min(0x7fe) + random.u64(..3)) & 0x7ff,
                4 => (near + BIAS as u64 + random.u64(..60)) & 0x7ff,
                5 => near,
                _ => (near + random.u64(..120)).saturating_sub(60).min(0x7ff),
            };
            let fraction = match random.u8(..6) {
                0 => 0,
                1 => u64::MAX << random.u32(..64) ^ u64::MAX << random.u32(..64),
                2 => 1 << random.u32(..52) | 1 << random.u32(..52),
                3 => !(random.u64(..) >> random.u32(..64)),
                _ => random.u64(..),
            };
            random.u64(..) & SIGN | exponent << 52 | fraction & (LEADING - 1)
        };
        (0..if cfg!(miri) { 100 } else { 4_000_000 }).map(move |_| {
            let first = number(BIAS.into());
            (first, number(exponent(first).into()))
        })
    }

    #[test]
    fn compares_like_the_hardware() {
        for (a, b) in pairs() {
            let (x, y) = (f64::from_bits(a), f64::from_bits(b));
            assert_eq!(
                (equal(a, b), less(a, b), at_most(a, b)),
                (x == y, x < y, x <= y),
                "{x} and {y}"
            );
        }
    }

    #[test]
    fn divides_like_the_hardware() {
        for (a, b) in pairs() {
            let expected = f64::from_bits(a) / f64::from_bits(b);
            let expected = if expected.is_nan() {
                nan(a, b)
            } else {
                expected.to_bits()
            };
            assert_eq!(divide(a, b), expected, "{a:#018x} / {b:#018x}");
        }
    }

    #[test]
    fn adds_and_subtracts_like_the_hardware() {
        for (a, b) in pairs() {
            let (x, y) = (f64::from_bits(a), f64::from_bits(b));
            for (ours, expected) in [(add(a, b), x + y), (add(a, negate_number(b)), x - y)] {
                let agrees = ours == expected.to_bits() || expected.is_nan() && is_nan(ours);
                assert!(agrees, "{ours:#018x} from {a:#018x} and {b:#018x}");
            }
        }
    }
}
