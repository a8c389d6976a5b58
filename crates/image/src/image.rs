//! A compiled program, before it has addresses.

use crate::Numbering;
use crate::layout::Preamble;
use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::Range;

/// Where an address counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// The start of the image.
    Flash,
    /// The start of the statics.
    Ram,
}

/// A word of the image, at any alignment, that holds an offset into a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub at: u32,
    pub region: Region,
}

/// The bytes that go to flash, and what the linker and the verifier need to know of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Starts with a [`Preamble`]. Linked at a multiple of four.
    pub bytes: Vec<u8>,
    /// In ascending order.
    pub relocations: Vec<Relocation>,
    /// The instructions of each function, in ascending order.
    pub functions: Vec<Range<u32>>,
    pub numbering: Numbering,
    /// For each primitive's number, how many words it takes.
    pub primitive_words: Vec<u8>,
}

impl Image {
    /// The unlinked word at `offset`, if there is one.
    pub fn word(&self, offset: usize) -> Option<u32> {
        Some(u32::from_le_bytes(
            *self.bytes.get(offset..)?.first_chunk()?,
        ))
    }

    /// The RAM that the program needs besides its arena.
    pub fn statics_bytes(&self) -> u32 {
        self.word(offset_of!(Preamble, statics_bytes)).unwrap_or(0)
    }

    /// The smallest arena in which the program can start: a frame, and the collector's tables.
    pub fn least_arena_bytes(&self) -> u32 {
        let frame = self.word(offset_of!(Preamble, frame_bytes)).unwrap_or(0);
        frame
            .saturating_add(frame / 8 + 32)
            .max(crate::MIN_ARENA_BYTES)
    }

    /// The bytes for an image at address `flash` with its statics at `ram`.
    pub fn link(&self, flash: u32, ram: u32) -> Vec<u8> {
        let mut bytes = self.bytes.clone();
        for relocation in &self.relocations {
            let base = match relocation.region {
                Region::Flash => flash,
                Region::Ram => ram,
            };
            if let Some(word) = bytes
                .get_mut(relocation.at as usize..)
                .and_then(<[u8]>::first_chunk_mut)
            {
                *word = u32::from_le_bytes(*word).wrapping_add(base).to_le_bytes();
            }
        }
        bytes
    }
}
