//! Compaction. Blocks keep their order and move upward, the highest first, so a move never
//! overwrites a block that has yet to move.
//!
//! A word's new address is that of the end of its chunk, from a table, less the live words
//! from it to that end, from the bitmap. So no block needs space for a forwarding pointer.

use super::Collection;
use super::bitmap::position;
use super::roots::plain_bytes;
use crate::memory::opaque;

/// The bytes that the set bits of a word of the bitmap stand for.
///
/// Cortex-M has no instruction that counts bits, so one copy of this serves all callers.
#[inline(never)]
fn live_bytes(bits: u32) -> u32 {
    4 * bits.count_ones()
}

impl Collection<'_> {
    /// How far below its word of the bitmap a chunk's entry in the table lies.
    #[inline(always)]
    fn table_distance(&self) -> u32 {
        self.bitmap.cell(self.runtime.stack_base) - self.runtime.heap_end
    }

    /// Fills the table, and gives the address at which the survivors will start.
    #[inline(always)]
    pub(super) fn plan(&mut self) -> u32 {
        let memory = self.runtime.memory;
        self.settled = self.bitmap.run_start(self.low, self.top, true);
        let distance = self.table_distance();
        let (mut cell, first) = (self.bitmap.cell(self.settled), self.bitmap.cell(self.low));
        // The first chunk's bits above the gap count like live words, so start above them.
        let mut end = self.settled + live_bytes(memory.load(cell) >> position(self.settled));
        while cell >= first {
            let bits = memory.load(cell);
            if bits != 0 {
                memory.store(cell - distance, end);
                end -= live_bytes(bits);
            }
            cell -= 4;
        }
        end
    }

    /// What `value` will be once the blocks have moved. Needs the table that [`Self::plan`] fills.
    #[inline(never)]
    pub(super) fn forward(&self, value: u32) -> u32 {
        let header = value.wrapping_sub(4);
        if value & 1 != 0 || !(self.low..self.settled).contains(&header) {
            return value;
        }
        let cell = self.bitmap.cell(header);
        let above = self.runtime.load(cell) >> position(header);
        let bytes = match self.runtime.takes_shortcuts() {
            true => 4 * above.count_ones(),
            false => live_bytes(above),
        };
        self.runtime.load(cell - self.table_distance()) - bytes + 4
    }

    pub(super) fn update_field(&mut self, address: u32) {
        self.runtime
            .store(address, self.forward(self.runtime.load(address)));
    }

    /// Updates and moves each run of adjacent survivors.
    #[inline(always)]
    pub(super) fn slide(&mut self) {
        let (mut start, mut end, mut shift) = (self.settled, self.top, 0);
        loop {
            self.update_run(start, end, shift);
            if !self.runtime.takes_shortcuts() {
                self.runtime.copy_words(start, start + shift, end - start);
            } else if shift != 0 {
                self.runtime.move_up(start, end, shift);
            }
            end = self.bitmap.run_start(self.low, start, false);
            if end == self.low {
                return;
            }
            shift += start - end;
            start = self.bitmap.run_start(self.low, end, true);
        }
    }

    /// Updates the fields of the blocks in `start..end`, which all move by `shift`.
    #[inline(never)]
    fn update_run(&mut self, start: u32, end: u32, shift: u32) {
        let memory = self.runtime.memory;
        let (first, span) = (opaque(start + 4), end - start);
        let mut at = start;
        while at != end {
            let Some(bytes) = plain_bytes(memory, at).filter(|_| self.runtime.takes_shortcuts())
            else {
                at = self.visit_block(at, Self::update_field);
                continue;
            };
            let mut offset = bytes;
            while offset != 0 {
                let value = memory.load(at + offset);
                if value & 1 == 0 {
                    let mut moved = value.wrapping_add(shift);
                    if value.wrapping_sub(first) >= span {
                        moved = self.forward(value);
                    }
                    memory.store(at + offset, moved);
                }
                offset = opaque(offset) - 4;
            }
            at += bytes + 4;
        }
    }
}
