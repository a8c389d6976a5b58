//! Counting what the heap holds.

use crate::{Header, Runtime, Value};

/// An arena in which [`lay_out`](super::lay_out) leaves `capacity` bytes to heap and stack.
#[cfg(feature = "host")]
pub(crate) fn arena_for(capacity: u32) -> u32 {
    (capacity + capacity / 16 + 20).next_multiple_of(4)
}

impl Runtime {
    /// The blocks in a part of the heap, dead or alive. They have no gaps between them.
    #[inline(always)]
    pub(crate) fn blocks(
        &self,
        mut start: u32,
        end: u32,
    ) -> impl Iterator<Item = (Value, Header)> + use<> {
        let memory = self.memory;
        core::iter::from_fn(move || {
            let (block, header) = (
                Value(start + 4),
                Header((start < end).then(|| memory.load(start))?),
            );
            start += 4 + 4 * header.words();
            Some((block, header))
        })
    }

    /// Whether [`Self::blocks`] finds its way from the youngest block to the old ones.
    pub(crate) fn young_blocks_adjoin(&self) -> bool {
        let last = self.blocks(self.heap_pointer(), self.old).last();
        last.is_none_or(|(block, header)| block.address_of(header.words()) == self.old)
    }
}

#[cfg(feature = "monitor")]
impl super::Collection<'_> {
    /// What marking has found below the address `end`.
    #[inline(always)]
    pub(crate) fn live_bytes_below(&self, end: u32) -> u32 {
        let (mut cell, first) = (self.bitmap.cell(end), self.bitmap.cell(self.low));
        let (mut bytes, mut wanted) = (0, (1 << super::bitmap::position(end)) - 1);
        while cell >= first {
            bytes += super::compact::live_bytes(self.runtime.load(cell) & wanted);
            (cell, wanted) = (cell - 4, u32::MAX);
        }
        bytes
    }
}
