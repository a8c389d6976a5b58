//! Writes a value, byte for byte as a 32-bit `ocamlrun` of the program's version does.

use super::walk::{Visit, Walk};
use super::{HEADER_BYTES, MAGIC, code, name};
use crate::block::{kind, tag};
use crate::prims::bigarrays::{Bigarray, Element};
use crate::{Header, Result, Runtime, Value};
use core::ops::Range;

/// `Marshal.No_sharing`.
const NO_SHARING: Value = Value::int(0);

/// Marshals `value`, and gives the addresses of the message. It lies at the start of the gap, so
/// whatever is allocated next may overwrite it.
pub(super) fn message(runtime: &mut Runtime, value: Value, flags: Value) -> Result<Range<u32>> {
    let (floor, room) = (runtime.floor, runtime.room);
    let finds_sharing = runtime.list(flags).all(|flag| flag != NO_SHARING);
    let start = runtime.scratch_top().0;
    let mut walk = Walk::new(runtime, finds_sharing)?;
    let mut encoder = Encoder {
        runtime,
        at: start + HEADER_BYTES as u32,
        words32: 0,
        words64: 0,
    };
    let mut next = Some(value);
    while let Some(value) = next {
        encoder.item(&mut walk, value)?;
        next = walk.next(encoder.runtime);
    }
    let Encoder {
        at: end,
        words32,
        words64,
        ..
    } = encoder;
    let header = [
        MAGIC,
        end - start - HEADER_BYTES as u32,
        walk.count,
        words32,
        words64,
    ];
    for (index, word) in (0..).zip(header) {
        runtime.set_word(Value(start), index, word.to_be());
    }
    // Nothing points to the walk's blocks, so they are given back with the scratch space.
    (runtime.floor, runtime.room) = (floor, room);
    Ok(start..end)
}

struct Encoder<'a> {
    runtime: &'a mut Runtime,
    /// Where the next byte goes, in scratch space.
    at: u32,
    /// What the value takes in the heaps of 32-bit and 64-bit stock runtimes.
    words32: u32,
    words64: u32,
}

/// More than any item writes besides its contents. It is what a bigarray's description can take.
const DESCRIPTION_BYTES: u32 = 200;
/// The same for any other item.
const ITEM_BYTES: u32 = 16;

impl Encoder<'_> {
    #[inline(always)]
    fn make_room(&mut self, bytes: u32) -> Result<()> {
        let missing = (self.at + bytes).wrapping_sub(self.runtime.scratch_top().0) as i32;
        if missing > 0 {
            self.runtime.scratch(missing as u32 / 4 + 8)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.runtime.store_unaligned(self.at, byte);
        self.at += 1;
    }

    /// The low `bytes` bytes of `number`, the highest first.
    #[inline(never)]
    fn number(&mut self, number: u32, bytes: u32) {
        for index in (0..bytes).rev() {
            self.byte((number >> (8 * index)) as u8);
        }
    }

    #[inline(always)]
    fn coded(&mut self, code: u8, number: u32, bytes: u32) {
        self.byte(code);
        self.number(number, bytes);
    }

    fn copy(&mut self, from: u32, len: u32) -> Result<()> {
        self.make_room(len)?;
        self.runtime.move_bytes(from, self.at, len);
        self.at += len;
        Ok(())
    }

    /// Counts a block with this many bytes after its header, on each word size.
    fn count(&mut self, bytes32: u32, bytes64: u32) {
        self.words32 += 1 + bytes32.div_ceil(4);
        self.words64 += 1 + bytes64.div_ceil(8);
    }

    #[inline(always)]
    fn item(&mut self, walk: &mut Walk, mut value: Value) -> Result<()> {
        self.make_room(ITEM_BYTES)?;
        let memory = self.runtime.memory;
        if memory.has_tag(value, tag::FORWARD) {
            // A forced lazy value is its result, unless that could be mistaken for another.
            let result = memory.field(value, 0);
            let is_ambiguous =
                |tag| matches!(tag, tag::FORWARD | tag::LAZY | tag::FORCING | tag::FLOAT);
            if result.is_int() || !is_ambiguous(memory.tag(result)) {
                value = result;
            }
        }
        if value.is_int() {
            self.int(value.as_int());
            return Ok(());
        }
        let header = memory.header(value);
        if header.words() == 0 {
            self.block_header(header);
            return Ok(());
        }
        match walk.visit(self.runtime, value)? {
            Visit::Again(distance @ ..0x100) => self.coded(code::SHARED8, distance, 1),
            Visit::Again(distance @ ..0x1_0000) => self.coded(code::SHARED16, distance, 2),
            Visit::Again(distance) => self.coded(code::SHARED32, distance, 4),
            Visit::First => {
                let tag = header.tag();
                if tag >= tag::CONTINUATION
                    && (tag >= tag::ABSTRACT
                        || tag == tag::CLOSURE
                        || self.runtime.is_continuation(tag))
                {
                    return self.leaf(value, header);
                }
                self.block_header(header);
                self.words32 += 1 + header.fields();
                self.words64 += 1 + header.fields();
                walk.descend(self.runtime, value, 0)?;
            }
        }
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
    fn block_header(&mut self, header: Header) {
        if header.tag() < 16 && header.fields() < 8 {
            self.byte(code::SMALL_BLOCK + header.tag() + (header.fields() << 4) as u8);
        } else {
            let colour = if self.runtime.is_at_least(500) {
                0x300
            } else {
                0
            };
            self.coded(code::BLOCK32, header.0 | colour, 4);
        }
    }

    /// A block whose fields are not followed.
    #[inline(never)]
    fn leaf(&mut self, block: Value, header: Header) -> Result<()> {
        let mut bytes = 4 * header.fields();
        let mut terminator = 0;
        match header.tag() {
            tag::STRING => {
                (bytes, terminator) = (header.string_length(), 1);
                match bytes {
                    ..0x20 => self.byte(code::SMALL_STRING + bytes as u8),
                    0x20..0x100 => self.coded(code::STRING8, bytes, 1),
                    _ => self.coded(code::STRING32, bytes, 4),
                }
            }
            tag::FLOAT => self.byte(code::FLOAT),
            tag::FLOAT_ARRAY if bytes / 8 < 0x100 => self.coded(code::FLOATS8, bytes / 8, 1),
            tag::FLOAT_ARRAY => self.coded(code::FLOATS32, bytes / 8, 4),
            tag::CUSTOM => return self.custom(block),
            tag::CLOSURE => {
                return Err(self
                    .runtime
                    .invalid_argument("output_value: functional value"));
            }
            tag::CONTINUATION => {
                return Err(self
                    .runtime
                    .invalid_argument("output_value: continuation value"));
            }
            _ => {
                return Err(self
                    .runtime
                    .invalid_argument("output_value: abstract value (Abstract)"));
            }
        }
        self.count(bytes + terminator, bytes + terminator);
        self.copy(block.0, bytes)
    }

    fn identifier(&mut self, code: u8, name: &[u8], bytes32: u32, bytes64: u32) {
        self.byte(code);
        name.iter().for_each(|&byte| self.byte(byte));
        // A stock custom block starts with a pointer to its operations.
        self.count(4 + bytes32, 8 + bytes64);
    }

    fn custom(&mut self, block: Value) -> Result<()> {
        match self.runtime.int(block, 0) {
            kind::INT32 => self.identifier(code::CUSTOM_FIXED, name::INT32, 4, 4),
            kind::NATIVEINT => {
                self.identifier(code::CUSTOM_FIXED, name::NATIVEINT, 4, 8);
                self.byte(1);
            }
            kind::INT64 => {
                self.identifier(code::CUSTOM_FIXED, name::INT64, 8, 8);
                self.number(self.runtime.word(block, 2), 4);
            }
            kind::BIGARRAY => return self.bigarray(Bigarray::of(self.runtime.memory, block)),
            _ => {
                return Err(self
                    .runtime
                    .invalid_argument("output_value: abstract value (Custom)"));
            }
        }
        self.number(self.runtime.word(block, 1), 4);
        Ok(())
    }

    fn bigarray(&mut self, array: Bigarray) -> Result<()> {
        let (element, bytes) = (array.element(), array.bytes().unwrap_or(0));
        self.make_room(DESCRIPTION_BYTES + bytes)?;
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
                self.runtime
                    .load_unaligned(array.data() + (offset ^ (element.scalar_bytes() - 1))),
            );
        }
        Ok(())
    }
}
