//! The format of an update, which is the same for every board.
//!
//! ```text
//! file:        header | imports | relocations | image
//! import:      id: u32, length: u8, name
//! relocation:  one byte: 128 for an address in RAM, plus the bytes since the word before
//! ```
//!
//! Numbers are little-endian. The signature ends the header and covers the rest of it, which has
//! the SHA-256 of all that follows. So a foreign update is refused before any flash is erased.
//!
//! A slot holds the same bytes, but *linked*: each relocated word has had its base added. The
//! relocations stay beside the image, so the file can be had again, to check its digest and to
//! make the next one from it.

use crate::Bases;
use crate::bytes::{self, array, copy};

/// Flash is written in pieces of this size. The header and the image start at a multiple of it.
pub const UNIT: usize = 64;
pub const HEADER_BYTES: usize = 3 * UNIT;

/// What a file starts with. The last byte is the format's version.
pub const START: &[u8; 8] = b"OCamlUp\x01";

/// The header's 32-bit numbers, by their offsets.
#[derive(Clone, Copy)]
pub enum Number {
    /// A checksum of the opcodes and layouts that the image is written in.
    InstructionSet = 8,
    /// How long the program has to confirm itself. With 0 it need not.
    TrialMs = 12,
    RelocationsAt = 16,
    ImageAt = 20,
    /// Of the whole file.
    Length = 24,
    StaticsBytes = 28,
    LeastArenaBytes = 32,
}

/// The offsets of the header's other fields.
pub(crate) mod at {
    pub const SEQUENCE: usize = 40;
    pub const SIGNER: usize = 48;
    pub const APPLICATION: usize = 64;
    pub const DIGEST: usize = 96;
    pub const SIGNATURE: usize = 128;
}

/// As a relocation, this passes over so many bytes and relocates nothing.
pub(crate) const SKIP: u8 = 127;

#[derive(Clone, Copy)]
pub struct Header<'a>(pub &'a [u8; HEADER_BYTES]);

impl<'a> Header<'a> {
    #[inline(always)]
    pub fn number(self, number: Number) -> u32 {
        bytes::word(self.0, number as usize)
    }

    #[inline(always)]
    pub fn size(self, number: Number) -> usize {
        self.number(number) as usize
    }

    pub fn sequence(self) -> u64 {
        u64::from_le_bytes(*array(self.0, at::SEQUENCE))
    }

    /// The first half of the public key, which tells another key from a forgery. Zeros if there is none.
    pub fn signer(self) -> &'a [u8; 16] {
        array(self.0, at::SIGNER)
    }

    /// A name that is filled up with zeros, or the SHA-256 of a longer one.
    pub fn application(self) -> &'a [u8; 32] {
        array(self.0, at::APPLICATION)
    }

    pub fn digest(self) -> &'a [u8; 32] {
        array(self.0, at::DIGEST)
    }

    /// What is signed, and the signature.
    pub fn signed(self) -> (&'a [u8], &'a [u8; 64]) {
        (&self.0[..at::SIGNATURE], array(self.0, at::SIGNATURE))
    }

    /// Whether it is of this format, with the parts in their order.
    pub fn is_well_formed(self) -> bool {
        let (relocations, image) = (self.size(Number::RelocationsAt), self.size(Number::ImageAt));
        self.0.starts_with(START)
            && (HEADER_BYTES..=image).contains(&relocations)
            && image % UNIT == 0
            && image < self.size(Number::Length)
    }

    /// The arena that the program gets in so much RAM, if that is enough.
    pub fn arena_bytes(self, ram_bytes: u32) -> Option<u32> {
        let arena = ram_bytes.checked_sub(self.number(Number::StaticsBytes))? & !3;
        (arena >= self.number(Number::LeastArenaBytes)).then_some(arena)
    }
}

/// A primitive that an image calls. Its number there is its place among the imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Import<'a> {
    /// A checksum of its name and its type, so that a firmware needs no names.
    pub id: u32,
    /// For messages.
    pub name: &'a [u8],
}

impl Import<'_> {
    /// Its place among a firmware's primitives.
    pub fn find(self, primitives: &[u32]) -> Option<usize> {
        primitives.iter().position(|&id| id == self.id)
    }
}

/// How far a walk through the relocations has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    entry: usize,
    /// The offset in the image after the last word.
    end: usize,
    /// From the part of the next word that has been linked.
    carry: u8,
}

impl Cursor {
    pub const START: Self = Self {
        entry: 0,
        end: 0,
        carry: 0,
    };
}

/// A whole file, linked or not.
#[derive(Clone, Copy)]
pub struct File<'a>(&'a [u8]);

impl<'a> File<'a> {
    /// The file at the start of `bytes`.
    #[inline(never)]
    pub fn at(bytes: &'a [u8]) -> Option<Self> {
        let header = Header(bytes.first_chunk()?);
        header.is_well_formed().then_some(())?;
        bytes.get(..header.size(Number::Length)).map(Self)
    }

    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    pub fn header(self) -> Header<'a> {
        Header(array(self.0, 0))
    }

    pub fn image(self) -> &'a [u8] {
        bytes::from(self.0, self.header().size(Number::ImageAt))
    }

    pub fn imports(self) -> impl Iterator<Item = Import<'a>> {
        let end = self.header().size(Number::RelocationsAt);
        let mut rest = bytes::from(bytes::first(self.0, end), HEADER_BYTES);
        core::iter::from_fn(move || {
            let (id, length) = (bytes::word(rest, 0), usize::from(*rest.get(4)?));
            let name = bytes::first(bytes::from(rest, 5), length);
            rest = bytes::from(rest, 5 + length);
            Some(Import { id, name })
        })
    }

    /// Moves past the next relocated word, and gives its offset in the file and its base.
    #[inline(never)]
    fn next_word(self, cursor: &mut Cursor, bases: Bases) -> Option<(usize, u32)> {
        let image = self.header().size(Number::ImageAt);
        let start = self.header().size(Number::RelocationsAt);
        loop {
            let entry = *bytes::first(self.0, image).get(start + cursor.entry)?;
            cursor.entry += 1;
            cursor.end += usize::from(entry & SKIP);
            if entry & SKIP != SKIP {
                cursor.end += 4;
                return Some((image + cursor.end - 4, bases[usize::from(entry >> 7)]));
            }
        }
    }

    /// Links `piece`, which belongs at `offset` and follows the last one for this cursor. Of the
    /// file, only what precedes the image need be there yet.
    pub(crate) fn link(self, bases: Bases, cursor: &mut Cursor, offset: usize, piece: &mut [u8]) {
        let (mut next, end) = (*cursor, offset + piece.len());
        while let Some((word, base)) = self.next_word(&mut next, bases) {
            for (at, addend) in (word..).zip(base.to_le_bytes()) {
                if let Some(byte) = piece.get_mut(at.wrapping_sub(offset)) {
                    let sum = u16::from(*byte) + u16::from(addend) + u16::from(cursor.carry);
                    [*byte, cursor.carry] = sum.to_le_bytes();
                }
            }
            if word + 4 > end {
                break;
            }
            next.carry = 0;
            *cursor = next;
        }
    }

    /// Copies bytes of a linked file as they were before it was linked. Reading on from the last
    /// piece for this cursor is quick.
    #[inline(never)]
    pub(crate) fn unlink(self, bases: Bases, cursor: &mut Cursor, offset: usize, piece: &mut [u8]) {
        copy(piece, bytes::from(self.0, offset));
        if offset < self.header().size(Number::ImageAt) + cursor.end {
            *cursor = Cursor::START;
        }
        let (mut next, end) = (*cursor, offset + piece.len());
        while let Some((word, base)) = self.next_word(&mut next, bases) {
            let unlinked = bytes::word(self.0, word).wrapping_sub(base);
            for (at, original) in (word..).zip(unlinked.to_le_bytes()) {
                if let Some(byte) = piece.get_mut(at.wrapping_sub(offset)) {
                    *byte = original;
                }
            }
            if word + 4 > end {
                break;
            }
            *cursor = next;
        }
    }
}
