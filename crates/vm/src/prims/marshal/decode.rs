//! Reads a value. The bytes may be hostile: whatever comes out is a well-formed heap, and its size
//! is in proportion to theirs. As on any OCaml, nothing checks that it has the expected type.

use super::walk::Fields;
use super::{HEADER_BYTES, MAGIC, code, name};
use crate::block::{MAX_STRING, kind, tag};
use crate::prims::bigarrays::{Bigarray, Element, FORTRAN, MAX_RANK};
use crate::{Result, Runtime, Stop, Value};

const ILL_FORMED: &str = "ill-formed message";

/// What a message's header says.
pub(super) struct Preface {
    /// The header included.
    pub len: usize,
    /// How many blocks may be referred to again, or 0 if none is.
    objects: u32,
}

impl Preface {
    /// Needs only the first 12 bytes.
    pub fn parse(bytes: &[u8]) -> core::result::Result<Self, &'static str> {
        let mut words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_be_bytes(word));
        let mut word = || words.next().ok_or("bad object");
        match word()?.wrapping_sub(MAGIC) as i32 {
            0 => {}
            1 => return Err("object too large to be read back on a 32-bit platform"),
            -1 => return Err("compressed object, cannot decompress"),
            _ => return Err("bad object"),
        }
        let len = word()?;
        if len > MAX_STRING - HEADER_BYTES as u32 {
            return Err("object too large to be read back on a 32-bit platform");
        }
        Ok(Self {
            len: HEADER_BYTES + len as usize,
            objects: word()?,
        })
    }
}

enum Failure {
    Stopped(Stop),
    Flawed(&'static str),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

type Decoded<T> = core::result::Result<T, Failure>;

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
    let objects = runtime.scratch(preface.objects + 1)?;
    let root = Value(objects.address_of(preface.objects));
    let (fields, heap_end) = (Fields::new(runtime), runtime.heap_pointer());
    let mut decoder = Decoder {
        runtime,
        input,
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
    // The heap grows downward, so count first, to number them in the order they were read.
    let memory = runtime.memory;
    let first = Value(runtime.heap_pointer() + 4);
    let blocks = core::iter::successors(Some(first), |&block| {
        Some(Value(block.address_of(memory.size(block) + 1))).filter(|next| next.0 <= end)
    });
    let renewed = blocks.filter(|&block| {
        let identity = || memory.field(block, 1);
        memory.tag(block) == tag::OBJECT && (identity().is_block() || identity().as_int() >= 0)
    });
    runtime.next_identity = runtime
        .next_identity
        .wrapping_add(renewed.clone().count() as u32);
    let mut identity = runtime.next_identity as i32;
    for block in renewed {
        identity = identity.wrapping_sub(1);
        memory.set_int(block, 1, identity);
    }
}

struct Decoder<'a> {
    runtime: &'a mut Runtime,
    input: &'a [u8],
    fields: Fields,
    /// How many fields wait to be read. Each takes a byte, so more than are left is an error.
    owed: u32,
    /// The first `count` blocks, in scratch space for `capacity`.
    objects: Value,
    count: u32,
    capacity: u32,
    has_identities: bool,
}

impl<'a> Decoder<'a> {
    fn take(&mut self, len: u32) -> Decoded<&'a [u8]> {
        self.input
            .split_off(..len as usize)
            .ok_or(Failure::Flawed(ILL_FORMED))
    }

    /// A big-endian number of at most four bytes.
    #[inline(never)]
    fn number(&mut self, bytes: u32) -> Decoded<u32> {
        Ok(self
            .take(bytes)?
            .iter()
            .fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    #[inline(always)]
    fn item(&mut self) -> Decoded<Value> {
        let &code = self
            .input
            .split_off_first()
            .ok_or(Failure::Flawed(ILL_FORMED))?;
        let block = match code {
            code::SMALL_BLOCK.. | code::BLOCK32 => {
                let header = if code == code::BLOCK32 {
                    self.number(4)?
                } else {
                    u32::from(code >> 4 & 7) << 10 | u32::from(code & 15)
                };
                if header >> 10 == 0 {
                    return self.atom(header as u8);
                }
                self.block(header as u8, header >> 10)?
            }
            code::SMALL_INT.. => return Ok(Value::int((code - code::SMALL_INT).into())),
            code::INT8..=code::INT32 => {
                let unused = 32 - (8 << code);
                return Ok(Value::int(
                    (self.number(1 << code)? << unused) as i32 >> unused,
                ));
            }
            code::SHARED8..=code::SHARED32 => {
                let index = self
                    .count
                    .wrapping_sub(self.number(1 << (code - code::SHARED8))?);
                if index >= self.count {
                    return Err(Failure::Flawed("invalid shared reference"));
                }
                return Ok(self.runtime.field(self.objects, index));
            }
            _ => self.leaf(code)?,
        };
        if self.count < self.capacity {
            self.runtime.init_field(self.objects, self.count, block);
            self.count += 1;
        } else if self.capacity > 0 {
            return Err(Failure::Flawed("too many objects"));
        }
        Ok(block)
    }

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
        if self.owed as usize > self.input.len() {
            return Err(Failure::Flawed(ILL_FORMED));
        }
        let block = self.runtime.alloc(tag, words)?;
        self.fields
            .enter(self.runtime, block.0, block.address_of(words))?;
        Ok(block)
    }

    #[cold]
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

    #[inline(never)]
    fn leaf(&mut self, code: u8) -> Decoded<Value> {
        let (count, is_big_endian) = match code {
            code::SMALL_STRING.. | code::STRING8 | code::STRING32 => {
                let len = match code {
                    code::STRING8 => self.number(1)?,
                    code::STRING32 => self.number(4)?,
                    _ => (code - code::SMALL_STRING).into(),
                };
                let bytes = self.take(len)?;
                return Ok(self.runtime.string(bytes)?);
            }
            code::FLOAT | code::FLOAT_BIG_ENDIAN => (None, code != code::FLOAT),
            code::FLOATS8 | code::FLOATS8_BIG_ENDIAN => {
                (Some(self.number(1)?), code != code::FLOATS8)
            }
            code::FLOATS32 | code::FLOATS32_BIG_ENDIAN => {
                (Some(self.number(4)?), code != code::FLOATS32)
            }
            code::CUSTOM | code::CUSTOM_SIZED | code::CUSTOM_FIXED => return self.custom(code),
            code::INT64 => return Err(Failure::Flawed("integer too large")),
            _ => return Err(Failure::Flawed(ILL_FORMED)),
        };
        let bytes = self.take(count.unwrap_or(1).saturating_mul(8))?;
        let tag = if count.is_some() {
            tag::FLOAT_ARRAY
        } else {
            tag::FLOAT
        };
        let block = self.runtime.alloc_array(tag, bytes.len() as u32 / 4)?;
        self.fill(block.0, bytes, if is_big_endian { 8 } else { 1 });
        Ok(block)
    }

    /// Copies `bytes`, reversing each run of `width`.
    #[inline(never)]
    fn fill(&self, to: u32, bytes: &[u8], width: u32) {
        if width == 1 {
            return self.runtime.move_bytes(
                self.runtime.address(bytes.as_ptr()),
                to,
                bytes.len() as u32,
            );
        }
        for (offset, &byte) in (0..).zip(bytes) {
            self.runtime
                .store_unaligned(to + (offset ^ (width - 1)), byte);
        }
    }

    fn custom(&mut self, code: u8) -> Decoded<Value> {
        let names = [name::INT32, name::INT64, name::NATIVEINT, name::BIGARRAY];
        let known = names.into_iter().find(|name| self.input.starts_with(name));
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
                return Ok(self.runtime.box_int64(bits)?);
            }
            _ => return self.bigarray(),
        };
        let bits = self.number(4)?;
        Ok(self.runtime.box_word(kind, bits)?)
    }

    fn bigarray(&mut self) -> Decoded<Value> {
        const OVERFLOW: Failure = Failure::Flawed("size overflow for bigarray");
        let (rank, flags) = (self.number(4)?, self.number(4)?);
        if rank > MAX_RANK {
            return Err(Failure::Flawed("wrong number of bigarray dimensions"));
        } else if flags & !FORTRAN >= Element::COUNT {
            return Err(Failure::Flawed("bad bigarray kind"));
        }
        let array = Bigarray::new(self.runtime, flags, rank)?;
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
        array.allocate(self.runtime)?;
        self.fill(array.data(), bytes, array.element().scalar_bytes());
        Ok(array.block)
    }
}
