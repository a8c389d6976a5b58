//! One bit for each word of the arena, found by the word's address.

use crate::Memory;
use crate::memory::opaque;

/// The bytes of arena that one word of the bitmap covers.
pub(super) const CHUNK: u32 = 128;

#[derive(Clone, Copy)]
pub(super) struct Bitmap {
    pub memory: Memory,
    /// Where the word for address 0 would be.
    origin: u32,
}

/// The position of an address within its word of the bitmap.
#[inline(always)]
pub(super) fn position(address: u32) -> u32 {
    address >> 2 & 31
}

impl Bitmap {
    #[inline(always)]
    pub fn at(memory: Memory, origin: u32) -> Self {
        Self { memory, origin }
    }

    /// The address of the word that holds the bit for `address`.
    #[inline(always)]
    pub fn cell(self, address: u32) -> u32 {
        self.origin.wrapping_add(opaque(address / CHUNK) * 4)
    }

    /// The first address that the word at `cell` covers.
    #[inline(always)]
    fn chunk(self, cell: u32) -> u32 {
        cell.wrapping_sub(self.origin).wrapping_mul(CHUNK / 4)
    }

    #[inline(always)]
    pub fn get(self, address: u32) -> bool {
        self.memory.load(self.cell(address)) >> position(address) & 1 != 0
    }

    /// Sets a bit, and tells whether it was clear.
    #[inline(always)]
    pub fn set(self, address: u32) -> bool {
        let (cell, bit) = (self.cell(address), 1 << position(address));
        let word = self.memory.load(cell);
        self.memory.store(cell, word | bit);
        word & bit == 0
    }

    /// Sets the bits of `start..end`.
    #[inline(always)]
    pub fn fill(self, start: u32, end: u32) {
        let (mut cell, last) = (self.cell(start), self.cell(end));
        let mut bits = u32::MAX << position(start);
        while cell != last {
            self.memory.store(cell, self.memory.load(cell) | bits);
            bits = u32::MAX;
            cell += 4;
        }
        bits &= !(u32::MAX << position(end));
        self.memory.store(cell, self.memory.load(cell) | bits);
    }

    /// Clears every word that covers part of `start..=end`.
    #[inline(never)]
    pub fn clear(self, start: u32, end: u32) {
        let (mut cell, last) = (self.cell(start), self.cell(end));
        let zero = opaque(0);
        while crate::Part::Shortcuts.is_linked() && cell + 12 <= last {
            // Spelled out, since `[zero; 4]` becomes a loop when optimising for size.
            self.memory.store_words(cell, [zero, zero, zero, zero]);
            cell = opaque(cell) + 16;
        }
        while cell <= last {
            self.memory.store(cell, 0);
            cell = opaque(cell) + 4;
        }
    }

    /// The first address from `start` whose bit is set, or one from `end` on if there is none before.
    #[inline(never)]
    pub fn next_set(self, start: u32, end: u32) -> u32 {
        self.next_unlike(start, end, 0)
    }

    /// As [`Self::next_set`], for a clear bit.
    #[inline(always)]
    pub fn next_clear(self, start: u32, end: u32) -> u32 {
        self.next_unlike(start, end, u32::MAX)
    }

    /// The first address from `start` whose bit differs from that in `usual`.
    #[inline(always)]
    fn next_unlike(self, start: u32, end: u32, usual: u32) -> u32 {
        let (mut cell, last) = (self.cell(start), self.cell(end));
        let mut bits = (self.memory.load(cell) ^ usual) & u32::MAX << position(start);
        while bits == 0 {
            if cell >= last {
                return end;
            }
            cell += 4;
            bits = self.memory.load(cell) ^ usual;
        }
        self.chunk(cell) + 4 * bits.trailing_zeros()
    }

    /// The lowest address, down to `low`, from which all bits below `end` are `set`.
    #[inline(never)]
    pub fn run_start(self, low: u32, end: u32, set: bool) -> u32 {
        let flip = 0u32.wrapping_sub(u32::from(set));
        let (mut cell, first) = (self.cell(end), self.cell(low));
        let mut others = (self.memory.load(cell) ^ flip) & !(u32::MAX << position(end));
        while others == 0 {
            if cell <= first {
                return low;
            }
            cell -= 4;
            others = self.memory.load(cell) ^ flip;
        }
        (self.chunk(cell) + CHUNK - 4 * others.leading_zeros()).max(low)
    }
}

#[cfg(feature = "short-pauses")]
impl Bitmap {
    /// Sets the bits of `start..=start + bytes`, where `bytes` is less than a [`CHUNK`].
    #[inline(always)]
    pub fn fill_short(self, start: u32, bytes: u32) {
        let (cell, bits) = (self.cell(start), (2u32 << (bytes / 4)).wrapping_sub(1));
        let add = |cell, bits| self.memory.store(cell, self.memory.load(cell) | bits);
        add(cell, bits << position(start));
        // The next word may lie outside the arena unless it gets a bit.
        let beyond = bits >> 1 >> (31 - position(start));
        if beyond != 0 {
            add(cell + 4, beyond);
        }
    }

    /// As [`Self::clear`], but keeps the bits from `end` on.
    #[inline(never)]
    pub fn clear_exactly(self, start: u32, end: u32) {
        let cell = self.cell(end);
        let kept = self.memory.load(cell) & u32::MAX << position(end);
        self.clear(start, end);
        self.memory.store(cell, kept);
    }
}
