//! The exact decimal expansion of `mantissa * 2^exponent`, one digit at a time.
//!
//! The integer part is doubled up in decimal and the fraction is multiplied up in binary, so there
//! are no tables and no wide divisions, and the cost follows the digits that are asked for.

use super::Text;
use crate::memory::opaque;

/// The mantissa and exponent of a float's magnitude.
pub(super) fn decompose(bits: u64) -> (u64, i32) {
    let fraction = bits & ((1 << 52) - 1);
    match (bits >> 52) as i32 & 0x7ff {
        0 => (fraction, -1074),
        biased => (fraction | 1 << 52, biased - 1075),
    }
}

/// The most bits that can be shifted into a decimal digit within a `u32`.
const STEP: i32 = 28;
const LIMB: u32 = (1 << STEP) - 1;

/// Writes the integer part to the empty `text`, without leading zeros. `mantissa` is below 2^56.
pub(super) fn integer_part(mantissa: u64, mut exponent: i32, text: &mut Text) {
    let whole = mantissa >> (-exponent).clamp(0, 63);
    shift_in(text, 0, (whole >> STEP) as u32);
    shift_in(text, STEP, whole as u32 & LIMB);
    while exponent > 0 {
        shift_in(text, exponent.min(STEP), 0);
        exponent -= STEP;
    }
    text.bytes().reverse();
}

/// `text := text * 2^bits + carry`, on digits stored lowest first.
#[inline(never)]
fn shift_in(text: &mut Text, bits: i32, mut carry: u32) {
    for digit in text.bytes() {
        (carry, *digit) = split_digit(carry + (u32::from(*digit & 15) << bits));
    }
    while carry != 0 {
        let (rest, digit) = split_digit(carry);
        text.push(digit);
        carry = rest;
    }
}

/// The Arm cores without atomics are those that can neither divide nor multiply to 64 bits.
pub(super) const LACKS_WIDE_ARITHMETIC: bool =
    cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// All but the last decimal digit of `number`, and that digit in ASCII.
#[inline(always)]
pub(super) fn split_digit(number: u32) -> (u32, u8) {
    let rest = if LACKS_WIDE_ARITHMETIC {
        tenth_by_shifts(number)
    } else {
        number / 10
    };
    (rest, b'0' + (number - 10 * rest) as u8)
}

/// Sums the binary expansion of 0.8 and divides by 8, which falls short by at most one.
pub(super) fn tenth_by_shifts(number: u32) -> u32 {
    let mut sum = (number >> 1) + (number >> 2);
    sum += sum >> 4;
    sum += sum >> 8;
    sum += sum >> 16;
    let tenth = sum >> 3;
    tenth + u32::from(number - 10 * tenth > 9)
}

/// What is left after the decimal point: `len` limbs of [`STEP`] bits, the lowest first.
pub(super) struct Fraction {
    /// Room for the 1,075 bits of half the smallest float.
    limbs: [u32; 39],
    len: usize,
    /// Limbs from this one up are zero.
    used: usize,
}

impl Fraction {
    /// Its loop is smaller than the routine that would clear it.
    #[inline(always)]
    pub fn zero() -> Self {
        Self {
            limbs: core::array::from_fn(|_| opaque(0)),
            len: 0,
            used: 0,
        }
    }

    /// Takes the fraction of `mantissa * 2^exponent`. `self` must be [`Fraction::zero`].
    pub fn set(&mut self, mantissa: u64, mut exponent: i32) {
        while exponent < 0 {
            (exponent, self.len) = (opaque((exponent + STEP) as u32) as i32, self.len + 1);
        }
        let shift = exponent.min(STEP - 1);
        let above = mantissa >> (STEP - shift);
        self.limbs[0] = (mantissa as u32) << shift & LIMB;
        self.limbs[1] = above as u32 & LIMB;
        self.limbs[2] = (above >> STEP) as u32;
        self.used = self.len.min(3);
    }

    pub fn is_zero(&self) -> bool {
        let limbs = self.limbs.iter().take(self.used);
        limbs.fold(0, |bits, limb| bits | limb) == 0
    }

    /// Removes the next digit, and returns it in ASCII.
    #[inline(never)]
    pub fn next_digit(&mut self) -> u8 {
        let mut carry = 0;
        for limb in self.limbs.get_mut(..self.used).unwrap_or_default() {
            let product = *limb * 10 + carry;
            (*limb, carry) = (product & LIMB, product >> STEP);
        }
        if self.used == self.len {
            return b'0' + carry as u8;
        }
        if let (Some(limb), 1..) = (self.limbs.get_mut(self.used), carry) {
            *limb = carry;
            self.used += 1;
        }
        b'0'
    }
}
