//! The kinds of element in a bigarray, and their conversion to and from OCaml values.

use crate::block::{kind, tag};
use crate::prims::compare::INFINITY;
use crate::{Memory, Result, Runtime, Value};

/// A constructor of `Bigarray.kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Element(pub u32);

impl Element {
    pub const INT: Self = Self(8);
    pub const NATIVEINT: Self = Self(9);
    pub const COUNT: u32 = 14;

    const SIGNED: u32 = 1 << 2 | 1 << 4 | 1 << 6 | 1 << 7 | 1 << 8 | 1 << 9;
    const COMPLEX: u32 = 1 << 10 | 1 << 11;
    const FLOATS: u32 = 1 << 0 | 1 << 1 | Self::COMPLEX | 1 << 13;
    const SCALAR_BYTES: [u8; 16] = [4, 8, 1, 1, 2, 2, 4, 8, 4, 4, 4, 8, 1, 2, 0, 0];

    fn is_among(self, kinds: u32) -> bool {
        kinds >> self.0 & 1 != 0
    }

    pub fn is_float(self) -> bool {
        self.is_among(Self::FLOATS)
    }

    pub fn is_signed(self) -> bool {
        self.is_among(Self::SIGNED)
    }

    /// The size of a number, or of each half of a complex one.
    pub fn scalar_bytes(self) -> u32 {
        Self::SCALAR_BYTES[self.0 as usize % 16].into()
    }

    pub fn bytes(self) -> u32 {
        self.scalar_bytes() << u32::from(self.is_among(Self::COMPLEX))
    }

    /// The scalar at `address`, shifted up until its top bit is that of a `u64`.
    #[inline(never)]
    pub fn justified(self, memory: Memory, address: u32) -> u64 {
        match self.scalar_bytes() {
            8 => memory.pair(Value(address), 0),
            4 => u64::from(memory.load(address)) << 32,
            2 => u64::from(memory.load_unaligned::<u16>(address)) << 48,
            _ => u64::from(memory.load_unaligned::<u8>(address)) << 56,
        }
    }

    /// A float kind's infinity, as [`Self::justified`] gives it.
    pub fn infinity(self) -> u64 {
        match self.scalar_bytes() {
            2 => 0x7c00 << 48,
            4 => 0x7f80 << 48,
            _ => INFINITY,
        }
    }

    fn load_float(self, memory: Memory, address: u32) -> f64 {
        match self.scalar_bytes() {
            2 => f64::from(single_of_half(memory.load_unaligned(address))),
            4 => f64::from(f32::from_bits(memory.load(address))),
            _ => memory.float(Value(address), 0),
        }
    }

    fn store_float(self, memory: Memory, address: u32, x: f64) {
        match self.scalar_bytes() {
            2 => memory.store_unaligned(address, half_of_single(x as f32)),
            4 => memory.store(address, (x as f32).to_bits()),
            _ => memory.set_float(Value(address), 0, x),
        }
    }

    #[inline(always)]
    pub fn load(self, runtime: &mut Runtime, address: u32) -> Result<Value> {
        let memory = runtime.memory;
        Ok(Value::int(match self.0 {
            2 => memory.load_unaligned::<i8>(address).into(),
            3 | 12 => memory.load_unaligned::<u8>(address).into(),
            4 => memory.load_unaligned::<i16>(address).into(),
            5 => memory.load_unaligned::<u16>(address).into(),
            6 => return runtime.box_word(kind::INT32, memory.load(address)),
            7 => return runtime.box_int64(memory.pair(Value(address), 0) as i64),
            8 => memory.load(address) as i32,
            9 => return runtime.box_word(kind::NATIVEINT, memory.load(address)),
            10 | 11 => {
                let complex = runtime.alloc(tag::FLOAT_ARRAY, 4)?;
                memory.set_float(complex, 0, self.load_float(memory, address));
                memory.set_float(
                    complex,
                    1,
                    self.load_float(memory, address + self.scalar_bytes()),
                );
                return Ok(complex);
            }
            _ => return runtime.box_float(self.load_float(memory, address)),
        }))
    }

    #[inline(always)]
    pub fn store(self, memory: Memory, address: u32, value: Value) {
        match self.0 {
            2 | 3 | 12 => memory.store_unaligned(address, value.as_int() as u8),
            4 | 5 => memory.store_unaligned(address, value.as_int() as u16),
            6 | 9 => memory.store(address, memory.word(value, 1)),
            7 => memory.set_pair(Value(address), 0, memory.pair(value, 1)),
            8 => memory.store(address, value.as_int() as u32),
            _ => {
                self.store_float(memory, address, memory.float(value, 0));
                if self.is_among(Self::COMPLEX) {
                    self.store_float(
                        memory,
                        address + self.scalar_bytes(),
                        memory.float(value, 1),
                    );
                }
            }
        }
    }
}

/// The difference between the exponent biases of single and half precision.
const REBIAS: u32 = 127 - 15;

fn single_of_half(half: u16) -> f32 {
    let (sign, magnitude) = (u32::from(half & 0x8000) << 16, u32::from(half & 0x7fff));
    let bits = match magnitude {
        0 => 0,
        0x7c00.. => magnitude << 13 | 0xff << 23,
        _ => {
            // A subnormal half is a normal single.
            let shift = magnitude.leading_zeros().saturating_sub(21);
            (magnitude << (13 + shift)) + ((REBIAS - shift) << 23)
        }
    };
    f32::from_bits(sign | bits)
}

/// Rounds to nearest, ties to even.
fn half_of_single(single: f32) -> u16 {
    let (sign, magnitude) = (
        single.to_bits() >> 16 & 0x8000,
        single.to_bits() & 0x7fff_ffff,
    );
    let exponent = magnitude >> 23;
    let bits = if single.is_nan() {
        0x7e00
    } else {
        let dropped = (13 + (REBIAS + 1).saturating_sub(exponent)).min(25);
        let mantissa = magnitude & 0x7f_ffff | 0x80_0000;
        let rounded = (mantissa + (1 << (dropped - 1)) - 1 + (mantissa >> dropped & 1)) >> dropped;
        ((exponent.saturating_sub(REBIAS + 1) << 10) + rounded).min(0x7c00)
    };
    (sign | bits) as u16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_survive_widening_and_midpoints_go_to_even() {
        assert_eq!(single_of_half(1), 1.0 / (1 << 24) as f32);
        assert_eq!(single_of_half(0xfbff), -65504.0);
        assert_eq!(half_of_single(65520.0), 0x7c00);
        for half in (0..0x7bff).step_by(if cfg!(miri) { 331 } else { 1 }) {
            let (x, next) = (single_of_half(half), single_of_half(half + 1));
            assert_eq!(half_of_single(x), half);
            assert_eq!(half_of_single((x + next) / 2.0), half + half % 2);
        }
    }
}
