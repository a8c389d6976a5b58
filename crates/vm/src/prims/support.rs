//! What several families of primitives share.

use super::number::Text;
use super::number::print::{Spec, formatted};
use crate::block::{MAX_STRING, tag};
use crate::{Header, Memory, Predefined, Result, Runtime, Stop, Value};

impl Memory {
    /// A field that holds an int.
    #[inline(always)]
    pub(super) fn int(self, block: Value, index: u32) -> i32 {
        self.field(block, index).as_int()
    }

    #[inline(always)]
    pub(super) fn set_int(self, block: Value, index: u32, number: i32) {
        self.init_field(block, index, Value::int(number));
    }

    /// Whether `value` is a block with this tag.
    #[inline(always)]
    pub(super) fn has_tag(self, value: Value, tag: u8) -> bool {
        value.is_block() && self.tag(value) == tag
    }

    /// The elements of an OCaml list.
    pub fn list(self, mut list: Value) -> impl Iterator<Item = Value> {
        core::iter::from_fn(move || {
            let cell = Some(list).filter(|cell| cell.is_block())?;
            list = self.field(cell, 1);
            Some(self.field(cell, 0))
        })
    }

    /// Bytes of the image, of a block or of scratch space. The last two stay only until the primitive
    /// returns, which it is for each caller within this crate to respect.
    #[inline(always)]
    pub(crate) fn slice<'heap>(self, address: u32, len: u32) -> &'heap [u8] {
        // SAFETY: by the program's typing, the Stdlib has checked these bounds.
        unsafe { core::slice::from_raw_parts(self.pointer(address), len as usize) }
    }

    /// # Safety
    /// The bytes are in RAM, and no other slice of them is in use for as long as the result is.
    #[inline(always)]
    pub(super) unsafe fn slice_mut<'heap>(self, address: u32, len: u32) -> &'heap mut [u8] {
        // SAFETY: as in `slice`, and the caller rules out aliases.
        unsafe { core::slice::from_raw_parts_mut(self.pointer(address), len as usize) }
    }

    /// Copies bytes between ranges that may overlap.
    #[inline(always)]
    pub(super) fn move_bytes(self, from: u32, to: u32, len: u32) {
        // SAFETY: by the program's typing, both ranges lie within blocks, the second in RAM.
        unsafe {
            self.pointer::<u8>(to)
                .copy_from(self.pointer(from), len as usize)
        }
    }

    /// Copies words between ranges that may overlap, without the write barrier.
    #[inline(always)]
    pub(super) fn move_words(self, from: u32, to: u32, words: u32) {
        // SAFETY: as in `move_bytes`, and fields are aligned.
        unsafe {
            self.pointer::<u32>(to)
                .copy_from(self.pointer(from), words as usize)
        }
    }

    /// Stores one word many times, without the write barrier.
    #[inline(never)]
    pub(super) fn fill_words(self, mut at: u32, words: u32, word: u32) {
        let end = at + 4 * words;
        for _ in 0..words % 4 {
            self.store(at, word);
            at += 4;
        }
        while at != end {
            self.store(at, word);
            self.store(at + 4, word);
            self.store(at + 8, word);
            self.store(at + 12, word);
            at += 16;
        }
    }
}

impl Runtime {
    /// Whether the program comes from this OCaml release, written as in 501, or a later one.
    pub(super) fn is_at_least(&self, version: u32) -> bool {
        u32::from(self.preamble().version) >= version
    }

    /// Whether blocks with this tag are continuations. Before OCaml 5 it is a constructor's tag.
    pub(super) fn is_continuation(&self, tag: u8) -> bool {
        tag == tag::CONTINUATION && self.is_at_least(500)
    }

    /// [`Runtime::alloc`], but every empty array is the same block, with tag 0.
    pub(super) fn alloc_array(&mut self, tag: u8, words: u32) -> Result<Value> {
        if words == 0 {
            Ok(self.empty_array())
        } else {
            self.alloc(tag, words)
        }
    }

    /// A block in which every word is `word`.
    pub(super) fn alloc_filled(&mut self, tag: u8, words: u32, word: Value) -> Result<Value> {
        let block = self.alloc(tag, words)?;
        self.fill_words(block.0, words, word.0);
        Ok(block)
    }

    /// A new block with the header and contents of `original`.
    pub(super) fn duplicate(&mut self, original: Value) -> Result<Value> {
        let header = self.header(original);
        if header.words() == 0 {
            return Ok(original);
        }
        let copy = self.alloc(0, header.words())?;
        self.move_words(original.0 - 4, copy.0 - 4, header.words() + 1);
        Ok(copy)
    }

    /// An `int32` or a `nativeint`.
    pub(super) fn box_word(&mut self, kind: i32, bits: u32) -> Result<Value> {
        self.block(tag::CUSTOM, [Value::int(kind), Value(bits)])
    }

    /// The identity for a new object or exception constructor.
    pub(super) fn fresh_identity(&mut self) -> i32 {
        let identity = self.next_identity;
        self.next_identity = identity.wrapping_add(1);
        identity as i32
    }

    /// The string that `write` spells out. It works in the gap, so there is no limit but memory.
    #[inline(always)]
    pub(super) fn compose(&mut self, write: impl FnOnce(&mut Text)) -> Result<Value> {
        let (start, free) = (self.scratch_top().0, self.free_bytes());
        // SAFETY: the gap holds no block, and nothing is allocated while `text` lives.
        let mut text = Text::new(unsafe { self.slice_mut(start, free) });
        write(&mut text);
        let len = text.finish().map_or(free, |len| len as u32);
        self.string_from_gap(start, len)
    }

    /// The string for C's `format`, whose conversion `convert` carries out.
    #[inline(always)]
    pub(super) fn format(
        &mut self,
        format: Value,
        convert: impl FnMut(&Spec, &mut Text),
    ) -> Result<Value> {
        let memory = self.memory;
        let format = memory.bytes(format);
        self.compose(|text| formatted(format, text, convert))
    }

    /// Makes a string of bytes that lie in the gap, which need not have room for both.
    #[inline(never)]
    pub(super) fn string_from_gap(&mut self, start: u32, len: u32) -> Result<Value> {
        if len > MAX_STRING {
            return Err(self.raise_constant(Predefined::OutOfMemory));
        }
        let words = len / 4 + 1;
        self.reserve(words + 1)?;
        self.room -= 4 * words + 4;
        let string = Value(self.heap_pointer() + 4);
        self.move_bytes(start, string.0, len);
        self.store(string.0 - 4, Header::string(len).0);
        let last = self.word(string, words - 1);
        self.set_word(string, words - 1, last & !(u32::MAX << (len % 4 * 8)));
        Ok(string)
    }

    #[cold]
    pub(super) fn out_of_bounds(&mut self) -> Stop {
        self.invalid_argument("index out of bounds")
    }

    #[inline(always)]
    pub(super) fn sys_error(&mut self, message: &str) -> Stop {
        self.raise_message(Predefined::SysError, message)
    }

    /// Raises an exception whose message is `subject: cause`.
    #[cold]
    pub(super) fn raise_about(
        &mut self,
        exception: Predefined,
        subject: &[u8],
        cause: &str,
    ) -> Stop {
        let parts = [subject, b": ", cause.as_bytes()];
        match self.compose(|text| parts.iter().for_each(|part| text.extend(part))) {
            Ok(message) => self.raise_with(exception, message),
            Err(stop) => stop,
        }
    }
}
