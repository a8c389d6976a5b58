//! The unread part of a message, and the items in it that hold no other values.

use super::format::{code, name};
use crate::block::{kind, tag};
use crate::prims::bigarrays::{Bigarray, Element, FORTRAN, MAX_RANK};
use crate::{Runtime, Stop, Value};

pub(super) const ILL_FORMED: &str = "ill-formed message";

pub(super) enum Failure {
    Stopped(Stop),
    Flawed(&'static str),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

pub(super) type Decoded<T> = core::result::Result<T, Failure>;

#[derive(Clone, Copy)]
pub(super) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub fn take(&mut self, len: u32) -> Decoded<&'a [u8]> {
        let (taken, rest) = self
            .0
            .split_at_checked(len as usize)
            .ok_or(Failure::Flawed(ILL_FORMED))?;
        self.0 = rest;
        Ok(taken)
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let (&taken, rest) = self
            .0
            .split_first_chunk()
            .ok_or(Failure::Flawed(ILL_FORMED))?;
        self.0 = rest;
        Ok(taken)
    }

    /// Reads through a copy, so that a call does not force `self` out of its registers.
    #[inline(always)]
    pub fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let outcome = read(&mut copy);
        *self = copy;
        outcome
    }

    /// A big-endian number of at most four bytes.
    #[inline(never)]
    pub fn number(&mut self, bytes: u32) -> Decoded<u32> {
        Ok(self
            .take(bytes)?
            .iter()
            .fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    #[inline(never)]
    pub fn leaf(&mut self, runtime: &mut Runtime, code: u8) -> Decoded<Value> {
        let (count, is_big_endian) = match code {
            code::STRING8 | code::STRING32 => {
                let len = self.number(if code == code::STRING8 { 1 } else { 4 })?;
                let bytes = self.take(len)?;
                return Ok(runtime.string(bytes)?);
            }
            code::FLOAT | code::FLOAT_BIG_ENDIAN => (None, code != code::FLOAT),
            code::FLOATS8 | code::FLOATS8_BIG_ENDIAN => {
                (Some(self.number(1)?), code != code::FLOATS8)
            }
            code::FLOATS32 | code::FLOATS32_BIG_ENDIAN => {
                (Some(self.number(4)?), code != code::FLOATS32)
            }
            code::CUSTOM | code::CUSTOM_SIZED | code::CUSTOM_FIXED => {
                return self.custom(runtime, code);
            }
            code::INT64 => return Err(Failure::Flawed("integer too large")),
            _ => return Err(Failure::Flawed(ILL_FORMED)),
        };
        let bytes = self.take(count.unwrap_or(1).saturating_mul(8))?;
        let tag = if count.is_some() {
            tag::FLOAT_ARRAY
        } else {
            tag::FLOAT
        };
        let block = runtime.alloc_array(tag, bytes.len() as u32 / 4)?;
        fill(runtime, block.0, bytes, if is_big_endian { 8 } else { 1 });
        Ok(block)
    }

    fn custom(&mut self, runtime: &mut Runtime, code: u8) -> Decoded<Value> {
        let names = [
            name::INT32,
            name::INT64,
            name::NATIVEINT,
            name::BIGARRAY,
            name::SINGLE,
            name::SINGLES,
        ];
        let known = names.into_iter().find(|name| self.0.starts_with(name));
        let name = known.ok_or(Failure::Flawed("unknown custom block identifier"))?;
        // The sizes that follow a name are those of the stock runtime's block.
        self.take(name.len() as u32 + if code == code::CUSTOM_SIZED { 12 } else { 0 })?;
        let kind = match name {
            name::INT32 => kind::INT32,
            name::NATIVEINT => match self.number(1)? {
                1 => kind::NATIVEINT,
                2 => return Err(Failure::Flawed("native integer value too large")),
                _ => return Err(Failure::Flawed("ill-formed native integer")),
            },
            name::INT64 => {
                let bits = u64::from(self.number(4)?) << 32 | u64::from(self.number(4)?);
                return Ok(runtime.box_int64(bits as i64)?);
            }
            name::SINGLE => kind::SINGLE,
            name::SINGLES => {
                let count = self.number(4)?;
                let bytes = self.take(count.saturating_mul(4))?;
                let array = runtime.alloc(tag::CUSTOM, 1 + count)?;
                runtime.init_field(array, 0, Value::int(kind::SINGLES));
                fill(runtime, array.address_of(1), bytes, 4);
                return Ok(array);
            }
            _ => return self.bigarray(runtime),
        };
        let bits = self.number(4)?;
        Ok(runtime.box_word(kind, bits)?)
    }

    fn bigarray(&mut self, runtime: &mut Runtime) -> Decoded<Value> {
        const OVERFLOW: Failure = Failure::Flawed("size overflow for bigarray");
        let (rank, flags) = (self.number(4)?, self.number(4)?);
        if rank > MAX_RANK {
            return Err(Failure::Flawed("wrong number of bigarray dimensions"));
        } else if flags & !FORTRAN >= Element::COUNT {
            return Err(Failure::Flawed("bad bigarray kind"));
        }
        let array = Bigarray::new(runtime, flags, rank)?;
        for axis in 0..rank {
            let (high, size) = match self.number(2)? {
                0xffff => (self.number(4)?, self.number(4)?),
                size => (0, size),
            };
            if high != 0 || size > Value::MAX_INT as u32 {
                return Err(OVERFLOW);
            }
            array.set_dimension(axis, size);
        }
        if matches!(array.element(), Element::INT | Element::NATIVEINT) && self.number(1)? != 0 {
            return Err(Failure::Flawed(
                "cannot read bigarray with 64-bit OCaml ints",
            ));
        }
        let bytes = self.take(array.bytes().ok_or(OVERFLOW)?)?;
        array.allocate(runtime)?;
        fill(runtime, array.data(), bytes, array.element().scalar_bytes());
        Ok(array.block)
    }
}

/// Copies `bytes`, reversing each run of `width`.
#[inline(never)]
fn fill(runtime: &Runtime, to: u32, bytes: &[u8], width: u32) {
    if width == 1 {
        return runtime.move_bytes(runtime.address(bytes.as_ptr()), to, bytes.len() as u32);
    }
    for (offset, &byte) in (0..).zip(bytes) {
        runtime.store_unaligned(to + (offset ^ (width - 1)), byte);
    }
}
