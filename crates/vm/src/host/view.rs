//! Reads a program's blocks with every address checked, so that any word may be tried as a value.

use crate::block::{boxed_int, tag};
use crate::{Header, Value};

/// The image with the statics, and the heap: the first address and the bytes of each.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(super) [(u32, &'a [u8]); 2]);

#[derive(Clone, Copy)]
pub struct Block<'a> {
    header: Header,
    /// All its words.
    bytes: &'a [u8],
}

impl<'a> View<'a> {
    fn bytes(self, address: u32, length: u32) -> Option<&'a [u8]> {
        self.0.into_iter().find_map(|(start, bytes)| {
            let rest = bytes.get(address.checked_sub(start)? as usize..)?;
            rest.get(..length as usize)
        })
    }

    /// The block that `value` points to, if there can be one.
    pub fn block(self, value: Value) -> Option<Block<'a>> {
        self.block_at(value.bits())
    }

    pub fn block_at(self, address: u32) -> Option<Block<'a>> {
        address.is_multiple_of(4).then_some(())?;
        let header = self.bytes(address.checked_sub(4)?, 4)?.first_chunk()?;
        let header = Header(u32::from_le_bytes(*header));
        let bytes = self.bytes(address, 4 * header.words())?;
        Some(Block { header, bytes })
    }

    pub fn is_in_heap(self, value: Value) -> bool {
        let (start, bytes) = self.0[1];
        value.is_block()
            && (value.bits().wrapping_sub(4).wrapping_sub(start) as usize) < bytes.len()
    }
}

impl<'a> Block<'a> {
    pub fn tag(self) -> u8 {
        self.header.tag()
    }

    /// In words.
    pub fn size(self) -> u32 {
        self.header.words()
    }

    pub fn words(self) -> impl Iterator<Item = u32> + use<'a> {
        (self.bytes.as_chunks().0.iter()).map(|&word| u32::from_le_bytes(word))
    }

    /// Its words as values. Those of a block of bytes, and a closure's code, are none.
    pub fn fields(self) -> impl Iterator<Item = Value> + use<'a> {
        self.words().map(Value)
    }

    pub fn field(self, index: usize) -> Option<Value> {
        self.fields().nth(index)
    }

    /// The one or two words of a boxed number.
    pub fn number(self) -> u64 {
        let first = if self.tag() == tag::CUSTOM {
            boxed_int::NUMBER
        } else {
            0
        };
        let words = self.words().skip(first as usize).zip([0, 32]);
        words.map(|(word, shift)| u64::from(word) << shift).sum()
    }

    /// The bytes of a string.
    pub fn string(self) -> Option<&'a [u8]> {
        self.bytes.get(..self.header.string_length() as usize)
    }
}
