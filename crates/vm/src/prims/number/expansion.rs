//! The exact decimal expansion of `mantissa * 2^exponent`, one digit at a time.
//!
//! The integer part is doubled up in decimal and the fraction is multiplied up in binary, so there
//! are no tables and no wide divisions, and the cost follows the digits that are asked for.

use super::Text;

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

/// Writes the integer part to the empty `text`, without leading zeros. `mantissa` is below 2^56.
pub(super) fn integer_part(mantissa: u64, mut exponent: i32, text: &mut Text) {
    let whole = mantissa >> (-exponent).clamp(0, 63);
    shift_in(text, 0, (whole >> STEP) as u32);
    shift_in(text, STEP, whole as u32 & ((1 << STEP) - 1));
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
        carry += u32::from(*digit & 15) << bits;
        *digit = b'0' + (carry % 10) as u8;
        carry /= 10;
    }
    while carry != 0 {
        text.push(b'0' + (carry % 10) as u8);
        carry /= 10;
    }
}

/// What is left after the decimal point: `limbs[..len] / 2^(32 * len)`, lowest limb first.
pub(super) struct Fraction {
    /// Room for the 1,075 bits of half the smallest float, and for [`Fraction::set`]'s last limb.
    limbs: [u32; 35],
    len: usize,
    /// Limbs from this one up are zero.
    used: usize,
}

impl Fraction {
    pub const ZERO: Self = Self {
        limbs: [0; 35],
        len: 0,
        used: 0,
    };

    /// Takes the fraction of `mantissa * 2^exponent`. `self` must be [`Fraction::ZERO`].
    pub fn set(&mut self, mantissa: u64, exponent: i32) {
        let bits = (-exponent).max(0) as u32;
        let shift = bits.wrapping_neg() % 32;
        let low = u64::from(mantissa as u32) << shift;
        let high = (mantissa >> 32 << shift) | low >> 32;
        self.limbs[0] = low as u32;
        self.limbs[1] = high as u32;
        self.limbs[2] = (high >> 32) as u32;
        self.len = bits.div_ceil(32) as usize;
        self.used = self.len.min(3);
    }

    pub fn is_zero(&self) -> bool {
        self.limbs.iter().take(self.used).all(|&limb| limb == 0)
    }

    /// Removes the next digit, and returns it in ASCII.
    #[inline(never)]
    pub fn next_digit(&mut self) -> u8 {
        let mut carry = 0;
        for limb in self.limbs.get_mut(..self.used).unwrap_or_default() {
            let product = u64::from(*limb) * 10 + u64::from(carry);
            *limb = product as u32;
            carry = (product >> 32) as u32;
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
