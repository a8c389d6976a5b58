//! Reads a value. The bytes may be hostile: whatever comes out is a well-formed heap, and its size
//! is in proportion to theirs. As on any OCaml, nothing checks that it has the expected type.

use super::fields::Fields;
use super::format::{HEADER_BYTES, MAGIC, MAGIC_COMPRESSED, MAGIC_LARGE, code};
use super::input::{Decoded, Failure, ILL_FORMED, Input};
use crate::block::{MAX_STRING, tag};
use crate::memory::opaque;
use crate::{Result, Runtime, Value};

/// Covers the root's slot and the stack for a value that nests a few levels deep.
const SHALLOW_STACK_WORDS: u32 = 10;

/// What a message's header says.
pub(super) struct Preface {
    /// The bytes of the whole message, with its header.
    pub len: usize,
    /// How many blocks may be referred to again, or 0 if none is.
    objects: u32,
    /// About what the value will take.
    words: u32,
}

impl Preface {
    /// Reads a message's header, of which this needs only the first 16 bytes.
    pub fn parse(bytes: &[u8]) -> core::result::Result<Self, &'static str> {
        let mut words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_be_bytes(word));
        let mut word = || words.next().ok_or("bad object");
        match word()? {
            MAGIC => {}
            MAGIC_LARGE => return Err("object too large to be read back on a 32-bit platform"),
            MAGIC_COMPRESSED => return Err("compressed object, cannot decompress"),
            _ => return Err("bad object"),
        }
        let len = word()?;
        if len > MAX_STRING - HEADER_BYTES as u32 {
            return Err("object too large to be read back on a 32-bit platform");
        }
        Ok(Self {
            len: HEADER_BYTES + len as usize,
            objects: word()?,
            words: word()?,
        })
    }
}

/// Reads one whole message, or says what is wrong with it.
pub(super) fn value(
    runtime: &mut Runtime,
    message: &[u8],
) -> Result<core::result::Result<Value, &'static str>> {
    let (floor, room) = (runtime.floor, runtime.room);
    match decode(runtime, message) {
        Ok(value) => Ok(Ok(value)),
        Err(Failure::Stopped(stop)) => Err(stop),
        Err(Failure::Flawed(cause)) => {
            // Nothing points to the unfinished blocks, so the exception may have their space.
            (runtime.floor, runtime.room) = (floor, room);
            Ok(Err(cause))
        }
    }
}

fn decode(runtime: &mut Runtime, message: &[u8]) -> Decoded<Value> {
    let preface = Preface::parse(message).map_err(Failure::Flawed)?;
    let input = message.get(HEADER_BYTES..).unwrap_or_default();
    // Every block takes a byte of input.
    let len = input.len() as u32;
    if preface.objects > len {
        return Err(Failure::Flawed(ILL_FORMED));
    }
    // Better to collect now than halfway. No byte stands for more than three words.
    runtime.reserve(preface.objects + preface.words.min(3 * len) + SHALLOW_STACK_WORDS)?;
    let objects = runtime.scratch(preface.objects + 1)?;
    let root = Value(objects.address_of(preface.objects));
    let (fields, heap_end) = (Fields::new(runtime), runtime.heap_pointer());
    let mut decoder = Decoder {
        runtime,
        input: Input(input),
        fields,
        owed: 0,
        objects,
        count: 0,
        capacity: preface.objects,
        has_identities: false,
    };
    let mut next = Some(root.0);
    while let Some(address) = next {
        let value = decoder.item()?;
        decoder.runtime.store(address, value.0);
        next = decoder.fields.next(decoder.runtime);
        decoder.owed = decoder.owed.wrapping_sub(1);
    }
    if decoder.has_identities {
        renew_identities(runtime, heap_end);
    }
    Ok(runtime.field(root, 0))
}

/// Makes the objects and exceptions among the blocks allocated below `end` distinct from all
/// others. Only the predefined exceptions, whose identities are negative, keep theirs.
#[cold]
fn renew_identities(runtime: &mut Runtime, end: u32) {
    let renewed = |runtime: &Runtime| {
        let (memory, blocks) = (runtime.memory, runtime.blocks(runtime.heap_pointer(), end));
        blocks.filter(move |&(block, header)| {
            let identity = || memory.field(block, 1);
            header.tag() == tag::OBJECT && (identity().is_block() || identity().as_int() >= 0)
        })
    };
    // The heap grows downward, so count first, to number them in the order they were read.
    let count = renewed(runtime).count() as u32;
    runtime.next_identity = runtime.next_identity.wrapping_add(count);
    let mut identity = runtime.next_identity as i32;
    for (block, _) in renewed(runtime) {
        identity = identity.wrapping_sub(1);
        runtime.set_int(block, 1, identity);
    }
}

struct Decoder<'a> {
    runtime: &'a mut Runtime,
    input: Input<'a>,
    fields: Fields,
    /// How many fields wait to be read. Each takes a byte, so more than are left is an error.
    owed: u32,
    /// The first `count` blocks, in scratch space for `capacity`.
    objects: Value,
    count: u32,
    capacity: u32,
    has_identities: bool,
}

impl Decoder<'_> {
    #[inline(always)]
    fn item(&mut self) -> Decoded<Value> {
        let [code] = self.input.array()?;
        let block = match code {
            code::SMALL_BLOCK.. | code::BLOCK32 => {
                let header = if code == code::BLOCK32 {
                    u32::from_be_bytes(self.input.array()?)
                } else {
                    u32::from(code >> 4 & 7) << 10 | u32::from(code & 15)
                };
                if header >> 10 == 0 {
                    return self.atom(header as u8);
                }
                self.block(header as u8, header >> 10)?
            }
            code::SMALL_INT.. => return Ok(Value::int((code - code::SMALL_INT).into())),
            code::SMALL_STRING.. => self.small_string((code - code::SMALL_STRING).into())?,
            code::INT8 => return Ok(Value::int(i8::from_be_bytes(self.input.array()?).into())),
            code::INT16 => return Ok(Value::int(i16::from_be_bytes(self.input.array()?).into())),
            code::INT32 => return Ok(Value::int(i32::from_be_bytes(self.input.array()?))),
            code::SHARED8..=code::SHARED32 => {
                let distance = self
                    .input
                    .apart(|input| input.number(1 << (code - code::SHARED8)))?;
                let index = self.count.wrapping_sub(distance);
                if index >= self.count {
                    return Err(Failure::Flawed("invalid shared reference"));
                }
                return Ok(self.runtime.field(self.objects, index));
            }
            _ => self.input.apart(|input| input.leaf(self.runtime, code))?,
        };
        if self.count < self.capacity {
            self.runtime.init_field(self.objects, self.count, block);
            self.count += 1;
        } else if self.capacity > 0 {
            return Err(Failure::Flawed("too many objects"));
        }
        Ok(block)
    }

    /// Copies whole words without a call, unless the last would reach past the input.
    #[inline(always)]
    fn small_string(&mut self, len: u32) -> Decoded<Value> {
        let bytes = self.input.take(len)?;
        if self.input.0.len() < 4 {
            return Ok(self.runtime.string(bytes)?);
        }
        let (memory, string) = (self.runtime.memory, self.runtime.alloc_string(len)?);
        let (mut from, mut to, mut left) = (memory.address(bytes.as_ptr()), string.0, len);
        while left >= 4 {
            memory.store(to, opaque(memory.load_unaligned(from)));
            (from, to, left) = (from + 4, to + 4, left - 4);
        }
        memory.store(
            to,
            memory.load_unaligned::<u32>(from) & !(u32::MAX << (8 * left)),
        );
        Ok(string)
    }

    #[inline(always)]
    fn atom(&mut self, tag: u8) -> Decoded<Value> {
        match tag {
            0 => Ok(self.runtime.empty_array()),
            1..tag::FORCING => Ok(self.runtime.alloc(tag, 0)?),
            _ => Err(Failure::Flawed("invalid block32")),
        }
    }

    #[inline(always)]
    fn block(&mut self, tag: u8, words: u32) -> Decoded<Value> {
        if tag >= tag::CONTINUATION {
            self.check_special(tag, words)?;
        }
        self.owed += words;
        if self.owed as usize > self.input.0.len() {
            return Err(Failure::Flawed(ILL_FORMED));
        }
        let block = self.runtime.alloc(tag, words)?;
        self.fields
            .enter(self.runtime, block.0, block.address_of(words))?;
        Ok(block)
    }

    #[inline(always)]
    fn check_special(&mut self, tag: u8, words: u32) -> Decoded<()> {
        match tag {
            tag::OBJECT if words < 2 => return Err(Failure::Flawed("bad object block")),
            tag::OBJECT => self.has_identities = true,
            tag::LAZY | tag::FORWARD => {}
            tag::CONTINUATION if !self.runtime.is_continuation(tag) => {}
            _ => return Err(Failure::Flawed("invalid block32")),
        }
        Ok(())
    }
}
