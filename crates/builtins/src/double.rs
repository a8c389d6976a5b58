//! IEEE 754 double-precision arithmetic and comparison, on bit patterns.
//!
//! libgcc's Thumb-2 routines misround some differences (2^17 - 2.3e-5, in GCC 12), divide a bit at a
//! time, and compare through three layers of calls. Their multiplication is right and hard to beat,
//! so the one here is for the Cortex-M0.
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
fn upper(x: u64) -> u32 {
    (x >> 32) as u32
}

#[inline(always)]
fn join(upper: u32, lower: u32) -> u64 {
    u64::from(upper) << 32 | u64::from(lower)
}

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

#[inline(always)]
fn rounds_up(significand: u64, rest: u32) -> bool {
    rest | (significand as u32 & 1) > 1 << 31
}

/// The nearest double, or of two the even one. The exponent is that of a normal number.
#[inline(always)]
pub fn round(sign: u64, exponent: u32, significand: u64, rest: u32) -> u64 {
    // The leading bit, and any carry, run on into the exponent.
    (sign | u64::from(exponent - 1) << 52) + significand + u64::from(rounds_up(significand, rest))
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

/// Keeps the branch that this is in a branch, at no cost. Otherwise LLVM computes both of its
/// sides, and needs so many registers that saving them takes a fifth of an addition.
#[inline(always)]
fn branch() {
    // SAFETY: the assembly is empty.
    #[cfg(target_arch = "arm")]
    unsafe {
        core::arch::asm!("", options(nomem, nostack, preserves_flags))
    };
}

/// The same for one that is seldom taken.
#[cold]
#[inline(always)]
fn rarely() {
    branch()
}

/// Hides a word from LLVM, at no cost, where it would rewrite an expression into a slower one.
#[inline(always)]
fn opaque(word: u32) -> u32 {
    #[cfg(target_arch = "arm")]
    let word = {
        let mut word = word;
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", inout(reg) word, options(pure, nomem, nostack, preserves_flags))
        };
        word
    };
    word
}

/// Whether two numbers differ in their sign or their exponent.
#[inline(always)]
fn tops_differ(a: u64, b: u64) -> bool {
    opaque(upper(a) ^ upper(b)) >= upper(LEADING)
}

/// Whether it is infinite or a NaN.
#[inline(always)]
fn is_special(x: u64) -> bool {
    opaque(upper(x) << 1) >= SPECIAL << 21
}

/// What to add in order to subtract `x`. A NaN keeps its sign.
#[inline(always)]
pub fn negate_number(x: u64) -> u64 {
    if is_special(x) {
        rarely();
        if opaque(upper(x) << 12) | x as u32 != 0 {
            return x;
        }
    }
    x ^ SIGN
}

/// Works on the bits of the larger operand as they are. The result mostly has its exponent, and
/// then needs only rounding.
#[inline(always)]
pub fn add(mut large: u64, mut small: u64) -> u64 {
    let magnitude = |x: u64| join(upper(x) << 1, x as u32);
    if magnitude(large) < magnitude(small) {
        branch();
        (large, small) = (small, large);
    }
    let subtracts = (opaque(upper(large) ^ upper(small)) as i32) < 0;
    if is_special(large) {
        rarely();
        let is_invalid = is_nan(large) || subtracts && is_special(small);
        return if is_invalid { nan(large, 0) } else { large };
    }
    let mut shift = opaque(exponent(large)) - exponent(small);
    let mut addend = small & (LEADING - 1) | LEADING;
    if exponent(small) == 0 {
        rarely();
        // Zeros and subnormal numbers have no leading bit, and the scale of exponent 1.
        addend -= LEADING;
        if shift == 0 {
            return if subtracts {
                unsigned_zero(large - addend)
            } else {
                large + addend
            };
        }
        shift -= 1;
    }

    let mut rest;
    if shift < 32 {
        rest = shifted_out(addend as u32, shift);
        let lower = addend as u32 >> shift | shifted_out(upper(addend), shift);
        addend = join(upper(addend) >> shift, lower);
    } else {
        rarely();
        if shift > 55 {
            return large;
        }
        rest = (addend >> (shift - 32)) as u32
            | u32::from(shifted_out(addend as u32, shift - 32) != 0);
        addend = u64::from(upper(addend) >> (shift - 32));
    }

    // The sign and the exponent. Less these, and with the leading bit, a sum is a significand.
    let top = || large & !(LEADING - 1);
    let mut sum;
    if subtracts {
        sum = large - addend - u64::from(opaque(u32::from(rest != 0)));
        rest = rest.wrapping_neg();
        if tops_differ(sum, large) {
            branch();
            let doubled = (sum + LEADING - top()) << 1 | u64::from(rest >> 31);
            if exponent(top()) == 1 {
                rarely();
                return unsigned_zero(sum);
            } else if doubled < LEADING {
                return cancelled(top() - LEADING, doubled);
            }
            (sum, rest) = (top() + doubled - 2 * LEADING, rest << 1);
        }
    } else {
        sum = large.wrapping_add(addend);
        if tops_differ(sum, large) {
            branch();
            (sum, rest) = halve(sum.wrapping_sub(top()) + LEADING, rest);
            sum += top();
            if is_special(sum) {
                rarely();
                return sum & !(LEADING - 1);
            }
        }
    }
    if rounds_up(sum, rest) {
        branch();
        sum += 1;
    }
    sum
}

/// A difference of zero is positive.
#[inline(always)]
fn unsigned_zero(difference: u64) -> u64 {
    if difference == SIGN { 0 } else { difference }
}

/// The difference of operands that nearly cancel, which is exact. `significand` lacks its leading bit.
#[inline(always)]
fn cancelled(top: u64, significand: u64) -> u64 {
    if significand == 0 {
        return 0;
    }
    let shift = (significand.leading_zeros() - 11).min(exponent(top) - 1);
    top - join((shift + 1) << 20, 0) + (significand << shift)
}

/// The bits that `word >> shift` loses, at the top of a word.
#[inline(always)]
fn shifted_out(word: u32, shift: u32) -> u32 {
    word << 1 << (31 - shift)
}

/// Whether both are finite, and neither is zero.
#[inline(always)]
fn are_regular(a: u64, b: u64) -> bool {
    let is_regular = |x: u64| x << 1 != 0 && exponent(x) != SPECIAL;
    is_normal(exponent(a)) && is_normal(exponent(b)) || is_regular(a) && is_regular(b)
}

/// For a CPU whose products have only 32 bits. It multiplies digits so short that a column of
/// their products fits in a word.
#[allow(dead_code)]
#[inline(always)]
pub fn multiply(a: u64, b: u64) -> u64 {
    const DIGIT: u32 = (1 << 14) - 1;
    let sign = (a ^ b) & SIGN;
    if !are_regular(a, b) {
        return match (is_special(a) || is_special(b), a << 1 == 0 || b << 1 == 0) {
            (false, _) => sign,
            (true, false) if !is_nan(a) && !is_nan(b) => sign | INFINITY,
            _ => nan(a, b),
        };
    }
    let ((left, x), (right, y)) = (unpack(a), unpack(b));
    let mut exponent = left + right - BIAS as i32;
    let digits = |x: u64| {
        (
            x as u32 & DIGIT,
            x as u32 >> 14 & DIGIT,
            (x >> 28) as u32 & DIGIT,
            upper(x) >> 10,
        )
    };
    let ((x0, x1, x2, x3), (y0, y1, y2, y3)) = (digits(x), digits(y));

    // Each column has the carry from the one before. The first three matter only for rounding.
    let c0 = x0 * y0;
    let c1 = (c0 >> 14) + x0 * y1 + x1 * y0;
    let c2 = (c1 >> 14) + x0 * y2 + x1 * y1 + x2 * y0;
    let c3 = (c2 >> 14) + x0 * y3 + x1 * y2 + x2 * y1 + x3 * y0;
    let mut rest = opaque(c3 << 22 | (c0 | c1 | c2) & DIGIT);
    let c4 = (c3 >> 14) + x1 * y3 + x2 * y2 + x3 * y1;
    let c5 = (c4 >> 14) + x2 * y3 + x3 * y2;
    let c6 = (c5 >> 14) + x3 * y3;
    let mut significand = join(c6, c5 << 18 | (c4 & DIGIT) << 4 | (c3 & DIGIT) >> 10);
    if c6 >= upper(2 * LEADING) {
        (significand, rest) = halve(significand, rest);
        exponent += 1;
    }
    pack(sign, exponent, significand, rest)
}

#[inline(always)]
pub fn divide(a: u64, b: u64) -> u64 {
    let sign = (a ^ b) & SIGN;
    if !are_regular(a, b) {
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
    fn multiplies_and_divides_like_the_hardware() {
        for (a, b) in pairs() {
            let (x, y) = (f64::from_bits(a), f64::from_bits(b));
            let bits = |exact: f64| {
                if exact.is_nan() {
                    nan(a, b)
                } else {
                    exact.to_bits()
                }
            };
            assert_eq!(multiply(a, b), bits(x * y), "{a:#018x} * {b:#018x}");
            assert_eq!(divide(a, b), bits(x / y), "{a:#018x} / {b:#018x}");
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
