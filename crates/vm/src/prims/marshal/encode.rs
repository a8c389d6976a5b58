//! Writes a value, byte for byte as a 32-bit `ocamlrun` of the program's version does.

use super::format::{HEADER_BYTES, MAGIC, code, name};
use super::walk::Walk;
use crate::block::{kind, tag};
use crate::prims::bigarrays::{Bigarray, Element};
use crate::prims::singles;
use crate::{Header, Memory, Part, Result, Runtime, Value};
use core::ops::Range;

/// `Marshal.No_sharing`.
const NO_SHARING: Value = Value::int(0);

/// Marshals `value`, and gives the addresses of the message. It lies at the start of the gap, so
/// whatever is allocated next may overwrite it.
pub(super) fn message(runtime: &mut Runtime, value: Value, flags: Value) -> Result<Range<u32>> {
    let finds_sharing = runtime.list(flags).all(|flag| flag != NO_SHARING);
    let (floor, start) = (runtime.floor, runtime.scratch_top().0);
    let end = Walk::run(runtime, finds_sharing, |runtime, walk| {
        let mut encoder = Encoder {
            memory: runtime.memory,
            at: start + HEADER_BYTES as u32,
            words32: 0,
            saved64: 0,
        };
        let mut next = Some(value);
        while let Some(value) = next {
            encoder.item(runtime, walk, value)?;
            next = walk.next(runtime);
        }
        let len = encoder.at - start - HEADER_BYTES as u32;
        let words64 = encoder.words32.wrapping_sub(encoder.saved64);
        for (index, word) in (0..).zip([MAGIC, len, walk.count(), encoder.words32, words64]) {
            runtime.set_word(Value(start), index, word.to_be());
        }
        Ok(encoder.at)
    })?;
    runtime.floor = floor;
    Ok(start..end)
}

/// It is copied into calls and back, so that the main loop can keep it in registers.
#[derive(Clone, Copy)]
struct Encoder {
    memory: Memory,
    /// Where the next byte goes, in scratch space.
    at: u32,
    /// What the value takes in the heap of a 32-bit stock runtime, and how much less on a 64-bit one.
    words32: u32,
    saved64: u32,
}

/// More than a bigarray or a block of singles writes besides its elements.
const DESCRIPTION_BYTES: u32 = 204;
/// More than any other item writes besides its contents, with the word that a write may run over.
const ITEM_BYTES: u32 = 16;

#[cold]
fn take_scratch(runtime: &mut Runtime, end: u32) -> Result<()> {
    runtime
        .scratch((end - runtime.scratch_top().0) / 4 + 16)
        .map(drop)
}

impl Encoder {
    #[inline(always)]
    fn make_room(&self, runtime: &mut Runtime, bytes: u32) -> Result<()> {
        if self.at + bytes > runtime.scratch_top().0 {
            take_scratch(runtime, self.at + bytes)
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.memory.store_unaligned(self.at, byte);
        self.at += 1;
    }

    /// The low `bytes` bytes of `number`, the highest first.
    #[inline(always)]
    fn number(&mut self, number: u32, bytes: u32) {
        self.memory
            .store_unaligned(self.at, (number << (32 - 8 * bytes)).to_be());
        self.at += bytes;
    }

    #[inline(always)]
    fn coded(&mut self, code: u8, number: u32, bytes: u32) {
        self.byte(code);
        self.number(number, bytes);
    }

    /// Counts a block of this many words, its header included, on each word size.
    #[inline(always)]
    fn count(&mut self, words32: u32, words64: u32) {
        self.words32 += words32;
        self.saved64 = self.saved64.wrapping_add(words32.wrapping_sub(words64));
    }

    #[inline(always)]
    fn item(&mut self, runtime: &mut Runtime, walk: &mut Walk, mut value: Value) -> Result<()> {
        self.make_room(runtime, ITEM_BYTES)?;
        let memory = self.memory;
        let header = loop {
            if value.is_int() {
                self.int(value.as_int());
                return Ok(());
            }
            let header = memory.header(value);
            if header.tag() != tag::FORWARD || !is_transparent(memory, value) {
                break header;
            }
            value = memory.field(value, 0);
        };
        let tag = header.tag();
        if let Some(distance) = walk.visit(runtime, value, header)? {
            match distance {
                ..0x100 => self.coded(code::SHARED8, distance, 1),
                0x100..0x1_0000 => self.coded(code::SHARED16, distance, 2),
                _ => self.coded(code::SHARED32, distance, 4),
            }
        } else if tag == tag::STRING {
            let len = header.string_length();
            match len {
                ..0x20 => self.byte(code::SMALL_STRING + len as u8),
                0x20..0x100 => self.coded(code::STRING8, len, 1),
                _ => self.coded(code::STRING32, len, 4),
            }
            self.count(len / 4 + 2, len / 8 + 2);
            self.contents(runtime, value, len)?;
        } else if tag < tag::CONTINUATION
            || tag < tag::ABSTRACT && tag != tag::CLOSURE && !runtime.is_continuation(tag)
        {
            self.block_header(runtime, header);
            if header.fields() > 0 {
                self.count(1 + header.fields(), 1 + header.fields());
                walk.descend(runtime, value, 0..header.fields())?;
            }
        } else {
            *self = self.after_leaf(runtime, value, header)?;
        }
        Ok(())
    }

    /// The first `len` bytes of a block. A few are copied by whole words, without a call.
    #[inline(always)]
    fn contents(&mut self, runtime: &mut Runtime, block: Value, len: u32) -> Result<()> {
        if len <= 8 {
            self.memory
                .store_unaligned(self.at, self.memory.word(block, 0));
            if len > 4 {
                self.memory
                    .store_unaligned(self.at + 4, self.memory.word(block, 1));
            }
        } else {
            self.make_room(runtime, len)?;
            self.memory.move_bytes(block.0, self.at, len);
        }
        self.at += len;
        Ok(())
    }

    #[inline(always)]
    fn int(&mut self, number: i32) {
        match number {
            0..0x40 => self.byte(code::SMALL_INT + number as u8),
            -0x80..0x80 => self.coded(code::INT8, number as u32, 1),
            -0x8000..0x8000 => self.coded(code::INT16, number as u32, 2),
            _ => self.coded(code::INT32, number as u32, 4),
        }
    }

    #[inline(always)]
    fn block_header(&mut self, runtime: &Runtime, header: Header) {
        if header.tag() < 16 && header.fields() < 8 {
            self.byte(code::SMALL_BLOCK + header.tag() + (header.fields() << 4) as u8);
        } else {
            let colour = if runtime.is_at_least(500) { 0x300 } else { 0 };
            self.coded(code::BLOCK32, header.0 | colour, 4);
        }
    }

    /// Writes a block that is not a string and whose fields are not followed.
    #[inline(never)]
    fn after_leaf(mut self, runtime: &mut Runtime, block: Value, header: Header) -> Result<Self> {
        let bytes = 4 * header.fields();
        match header.tag() {
            tag::FLOAT => self.byte(code::FLOAT),
            tag::FLOAT_ARRAY if bytes / 8 < 0x100 => self.coded(code::FLOATS8, bytes / 8, 1),
            tag::FLOAT_ARRAY => self.coded(code::FLOATS32, bytes / 8, 4),
            tag::CUSTOM => return self.custom(runtime, block).map(|()| self),
            tag::CLOSURE => return Err(runtime.invalid_argument("output_value: functional value")),
            tag::CONTINUATION => {
                return Err(runtime.invalid_argument("output_value: continuation value"));
            }
            _ => return Err(runtime.invalid_argument("output_value: abstract value (Abstract)")),
        }
        self.count(1 + bytes / 4, 1 + bytes / 8);
        self.contents(runtime, block, bytes).map(|()| self)
    }

    fn identifier(&mut self, code: u8, name: &[u8], bytes32: u32, bytes64: u32) {
        self.byte(code);
        name.iter().for_each(|&byte| self.byte(byte));
        // A stock custom block starts with a pointer to its operations.
        self.count(2 + bytes32 / 4, 2 + bytes64.div_ceil(8));
    }

    fn custom(&mut self, runtime: &mut Runtime, block: Value) -> Result<()> {
        match runtime.int(block, 0) {
            kind::INT32 => self.identifier(code::CUSTOM_FIXED, name::INT32, 4, 4),
            kind::NATIVEINT => {
                self.identifier(code::CUSTOM_FIXED, name::NATIVEINT, 4, 8);
                self.byte(1);
            }
            kind::INT64 => {
                self.identifier(code::CUSTOM_FIXED, name::INT64, 8, 8);
                self.number((runtime.int64(block) >> 32) as u32, 4);
            }
            kind::SINGLE | kind::SINGLES if Part::Singles.is_linked() => {
                return self.singles(runtime, block);
            }
            kind::BIGARRAY if Part::Bigarrays.is_linked() => {
                return self.bigarray(runtime, Bigarray::of(runtime.memory, block));
            }
            _ => {
                return Err(runtime.invalid_argument("output_value: abstract value (Custom)"));
            }
        }
        self.number(runtime.word(block, 1), 4);
        Ok(())
    }

    fn singles(&mut self, runtime: &mut Runtime, block: Value) -> Result<()> {
        let count = singles::count(self.memory, block);
        let bytes = 4 + 4 * count;
        self.make_room(runtime, DESCRIPTION_BYTES + bytes)?;
        if runtime.int(block, 0) == kind::SINGLE {
            self.identifier(code::CUSTOM_FIXED, name::SINGLE, 4, 4);
        } else {
            self.identifier(code::CUSTOM_SIZED, name::SINGLES, bytes, bytes);
            for word in [bytes, 0, bytes, count] {
                self.number(word, 4);
            }
        }
        for index in 1..count + 1 {
            self.number(singles::canonical(runtime.word(block, index)), 4);
        }
        Ok(())
    }

    fn bigarray(&mut self, runtime: &mut Runtime, array: Bigarray) -> Result<()> {
        let (element, bytes) = (array.element(), array.bytes().unwrap_or(0));
        self.make_room(runtime, DESCRIPTION_BYTES + bytes)?;
        let words = 4 + array.rank();
        self.identifier(code::CUSTOM_SIZED, name::BIGARRAY, 4 * words, 8 * words);
        for word in [4 * words, 0, 8 * words, array.rank(), array.flags()] {
            self.number(word, 4);
        }
        for size in (0..array.rank()).map(|axis| array.dimension(axis)) {
            self.number(size.min(0xffff), 2);
            if size >= 0xffff {
                self.number(0, 4);
                self.number(size, 4);
            }
        }
        if matches!(element, Element::INT | Element::NATIVEINT) {
            // They take four bytes each, not eight.
            self.byte(0);
        }
        // Each scalar is reversed, to be big-endian.
        for offset in 0..bytes {
            self.byte(
                runtime.load_unaligned(array.data() + (offset ^ (element.scalar_bytes() - 1))),
            );
        }
        Ok(())
    }
}

/// Whether a forced lazy value can be written as just its result. It cannot if a reader would take
/// that result for something else, such as a lazy value.
#[cold]
fn is_transparent(memory: Memory, lazy: Value) -> bool {
    let result = memory.field(lazy, 0);
    result.is_int()
        || !matches!(
            memory.tag(result),
            tag::FORWARD | tag::LAZY | tag::FORCING | tag::FLOAT
        )
}
