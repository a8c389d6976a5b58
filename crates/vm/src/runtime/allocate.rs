//! Taking blocks and scratch space from the gap between stack and heap.
//!
//! Allocation never collects. It fails with [`Stop`], and the interpreter collects and
//! runs the instruction again. A primitive therefore needs no roots, but must allocate
//! before it changes anything.

use super::{Pending, Result, Runtime, Stop};
use crate::Value;
use ocaml_riot_image::block::{Header, MAX_STRING, MAX_WORDS, boxed_int, tag};
use ocaml_riot_image::layout::Predefined;

/// Blocks.
impl Runtime {
    /// Takes a block from the heap, unless it would come too near the frame at `floor`.
    #[inline(always)]
    pub(crate) fn bump(&mut self, floor: u32, header: Header, words: u32) -> Option<Value> {
        let room = self.room.wrapping_sub(4 * words + 4);
        // An arena is smaller than 2 GB, so the sign is right wherever it lies.
        if (room.wrapping_sub(floor) as i32) < 0 {
            return None;
        }
        self.room = room;
        let start = self.heap_pointer();
        self.store(start, header.0);
        Some(Value(start.wrapping_add(4)))
    }

    /// [`Self::bump`], quicker, for a few words. RAM does not start at address 0, so these cannot wrap around.
    #[inline(always)]
    pub(crate) fn bump_small(&mut self, floor: u32, header: Header) -> Option<Value> {
        let (room, margin) = (self.room.wrapping_sub(header.bytes() + 4), self.margin);
        if room < floor {
            return None;
        }
        self.room = room;
        self.store(room.wrapping_add(margin), header.0);
        Some(Value(room.wrapping_add(margin).wrapping_add(4)))
    }

    /// Makes sure that blocks and scratch space of `words` in all, headers included, will fit.
    #[inline]
    pub fn reserve(&mut self, words: u32) -> Result<()> {
        if words > self.free_bytes() / 4 {
            return Err(self.short_of(words));
        }
        Ok(())
    }

    #[inline(always)]
    fn short_of(&mut self, words: u32) -> Stop {
        self.stop(Pending::Memory(words.saturating_mul(4)))
    }

    /// A block that is not a string. The caller sets every field before the block can be reached.
    #[inline]
    pub(crate) fn alloc(&mut self, tag: u8, words: u32) -> Result<Value> {
        if words > MAX_WORDS {
            return Err(self.raise_constant(Predefined::OutOfMemory));
        }
        let block = self.bump(self.floor, Header::new(tag, words), words);
        block.ok_or_else(|| self.short_of(words + 1))
    }

    /// Room for one word after `header`, which need not describe it.
    #[inline(always)]
    pub(crate) fn alloc_word(&mut self, header: Header) -> Result<Value> {
        let block = self.bump(self.floor, header, 1);
        block.ok_or_else(|| self.short_of(2))
    }

    /// A block of the given fields.
    #[inline]
    pub fn block<const N: usize>(&mut self, tag: u8, fields: [Value; N]) -> Result<Value> {
        let block = self.alloc(tag, N as u32)?;
        // SAFETY: the block is new, and has these fields.
        unsafe { self.pointer::<[Value; N]>(block.0).write(fields) };
        Ok(block)
    }

    /// A string whose bytes the caller sets. Its padding is in place.
    #[inline]
    pub fn alloc_string(&mut self, length: u32) -> Result<Value> {
        if length > MAX_STRING {
            return Err(self.raise_constant(Predefined::OutOfMemory));
        }
        let words = length / 4 + 1;
        let string = self.bump(self.floor, Header::string(length), words);
        let string = string.ok_or_else(|| self.short_of(words + 1))?;
        self.set_word(string, words - 1, 0);
        Ok(string)
    }

    /// A string of the given bytes.
    pub fn string(&mut self, bytes: &[u8]) -> Result<Value> {
        let string = self.alloc_string(bytes.len() as u32)?;
        // SAFETY: the string is new, so apart from `bytes`, and has their length.
        unsafe {
            self.pointer::<u8>(string.0)
                .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        Ok(string)
    }

    /// A block of `words` that all hold unit.
    pub fn blank(&mut self, tag: u8, words: u32) -> Result<Value> {
        let block = self.alloc(tag, words)?;
        (0..words).for_each(|index| self.init_field(block, index, Value::UNIT));
        Ok(block)
    }

    pub fn box_int64(&mut self, number: i64) -> Result<Value> {
        self.block(tag::CUSTOM, boxed_int::wide(number as u64).map(Value))
    }

    pub fn box_float(&mut self, number: f64) -> Result<Value> {
        let block = self.alloc(tag::FLOAT, 2)?;
        self.set_float(block, 0, number);
        Ok(block)
    }
}

/// Scratch space: a stack of words in the gap, which is gone when the primitive returns.
impl Runtime {
    /// Takes `words` of scratch space, to be used through [`Memory::word`] like a block without a header.
    #[inline]
    pub(crate) fn scratch(&mut self, words: u32) -> Result<Value> {
        self.reserve(words)?;
        let start = self.scratch_top();
        self.floor += 4 * words;
        Ok(start)
    }

    /// A copy of `bytes` in scratch space, and so in RAM. It lasts as other views of `Memory` do.
    pub fn scratch_copy<'heap>(
        &mut self,
        _: &'heap crate::Memory,
        bytes: &[u8],
    ) -> Result<&'heap [u8]> {
        let start = self.scratch(bytes.len().div_ceil(4) as u32)?;
        let copy = self.pointer::<u8>(start.0);
        // SAFETY: the space is new, so apart from `bytes`, and at least as long.
        unsafe {
            copy.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            Ok(core::slice::from_raw_parts(copy, bytes.len()))
        }
    }

    /// Where the next scratch space will start.
    #[inline(always)]
    pub(crate) fn scratch_top(&self) -> Value {
        Value(self.floor.wrapping_add(self.margin))
    }

    /// Gives back the last `words` of scratch space, and returns them for a last read.
    #[inline(always)]
    pub(crate) fn release_scratch(&mut self, words: u32) -> Value {
        self.floor -= 4 * words;
        self.scratch_top()
    }
}
