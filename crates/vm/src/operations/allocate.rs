//! Operations that make blocks.

use super::arithmetic::untag;
use super::{Context, Fault};
use crate::block::boxed_int;
use crate::memory::opaque;
use crate::{Header, Memory, Value, tag};

/// Where blocks come from. Native code keeps the heap pointer in a register of its own.
pub trait Heap {
    fn memory(&self) -> Memory;
    /// A block of `words` with this header, if it fits.
    fn bump(&mut self, header: Header, words: u32) -> Option<Value>;

    /// The same for a few words.
    #[inline(always)]
    fn bump_small(&mut self, header: Header) -> Option<Value> {
        self.bump(header, header.fields())
    }
}

impl Heap for Context<'_> {
    #[inline(always)]
    fn memory(&self) -> Memory {
        self.runtime.memory
    }

    #[inline(always)]
    fn bump(&mut self, header: Header, words: u32) -> Option<Value> {
        self.runtime.bump(self.frame, header, words)
    }

    #[inline(always)]
    fn bump_small(&mut self, header: Header) -> Option<Value> {
        self.runtime.bump_small(self.frame, header)
    }
}

#[inline(always)]
pub(crate) fn reserve(heap: &mut impl Heap, tag: u8, words: u32) -> Result<Value, Fault> {
    let block = heap.bump(Header::new(tag, words), words);
    block.ok_or(Fault::Full(4 * words + 4))
}

/// A block of the given words.
#[inline(always)]
pub fn block<const N: usize>(heap: &mut impl Heap, tag: u8, words: [u32; N]) -> Result<u32, Fault> {
    let block = heap.bump_small(Header::new(tag, N as u32));
    let block = block.ok_or(Fault::Full(4 * N as u32 + 4))?;
    heap.memory().store_words(block.0, words);
    Ok(block.0)
}

#[inline(always)]
pub fn block1(heap: &mut impl Heap, tag: u32, a: u32) -> Result<u32, Fault> {
    block(heap, untag(tag) as u8, [a])
}

#[inline(always)]
pub fn block2(heap: &mut impl Heap, tag: u32, a: u32, b: u32) -> Result<u32, Fault> {
    block(heap, untag(tag) as u8, [a, b])
}

#[inline(always)]
pub fn block3(heap: &mut impl Heap, tag: u32, a: u32, b: u32, c: u32) -> Result<u32, Fault> {
    block(heap, untag(tag) as u8, [a, b, c])
}

#[inline(always)]
pub fn block4(
    heap: &mut impl Heap,
    tag: u32,
    a: u32,
    b: u32,
    c: u32,
    d: u32,
) -> Result<u32, Fault> {
    block(heap, untag(tag) as u8, [a, b, c, d])
}

#[inline(always)]
pub fn block5(
    heap: &mut impl Heap,
    tag: u32,
    a: u32,
    b: u32,
    c: u32,
    d: u32,
    e: u32,
) -> Result<u32, Fault> {
    block(heap, untag(tag) as u8, [a, b, c, d, e])
}

/// A block of `words` that are yet to be set. Those that the collector would trace hold unit.
/// A custom block is to get a kind that is not traced, before anything else is allocated.
#[inline(always)]
pub fn blank(heap: &mut impl Heap, tag: u32, words: u32) -> Result<u32, Fault> {
    let (tag, words) = (untag(tag) as u8, untag(words) & crate::block::MAX_WORDS);
    let block = reserve(heap, tag, words)?;
    if tag < tag::FLOAT_ARRAY {
        (0..words).for_each(|index| heap.memory().init_field(block, opaque(index), Value::UNIT));
    }
    Ok(block.0)
}

#[inline(always)]
pub fn box_float(heap: &mut impl Heap, bits: u64) -> Result<u32, Fault> {
    block(heap, tag::FLOAT, [bits as u32, (bits >> 32) as u32])
}

/// An `int32`, a `nativeint` or a single, as `kind` says.
#[inline(always)]
pub fn box32(heap: &mut impl Heap, kind: u32, bits: u32) -> Result<u32, Fault> {
    block(heap, tag::CUSTOM, [kind, bits])
}

#[inline(always)]
pub fn box64(heap: &mut impl Heap, bits: u64) -> Result<u32, Fault> {
    block(heap, tag::CUSTOM, boxed_int::wide(bits))
}
