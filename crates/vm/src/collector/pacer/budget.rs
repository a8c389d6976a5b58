//! What the pacer adds to the marker: it counts its work, scans large blocks in pieces, and can stop.

use super::super::bitmap::CHUNK;
use super::super::roots::plain_bytes;
use super::super::{Collection, Marker};
use super::SCAN_FUEL;
use crate::memory::opaque;
use crate::{Header, Runtime, tag};
use core::ops::Range;

/// The most bytes of blocks or frames that are scanned between two looks at the fuel.
pub(super) const PIECE: u32 = 256;
/// The fuel for finding a run of blocks and setting its bits, or for making a hole of one.
pub(super) const RUN_FUEL: u32 = 80;
/// The fuel of a collection that must run to its end.
pub(super) const UNLIMITED: Fuel = Fuel::MAX;

/// As wide as an address, so that no arena can use up [`UNLIMITED`].
pub(super) type Fuel = isize;

#[derive(Clone, Copy)]
pub(in crate::collector) struct Budget {
    pub(super) fuel: Fuel,
    stack_start: u32,
}

impl Budget {
    #[inline(always)]
    pub(in crate::collector) fn new(stack_start: u32) -> Self {
        Self {
            fuel: 0,
            stack_start,
        }
    }
}

impl Runtime {
    /// The plain collector's mark stack. The table's part for the old blocks may hold the cycle's marks.
    #[inline(always)]
    pub(in crate::collector) fn mark_stack(&self) -> Range<u32> {
        let end = if self.is_paced() {
            self.old
        } else {
            self.heap_end
        };
        self.heap_end..self.marks().cell(end)
    }
}

impl Marker {
    #[inline(always)]
    pub(in crate::collector) fn stack_start(&self) -> u32 {
        self.budget.stack_start
    }

    #[inline(always)]
    pub(in crate::collector) fn is_spent(&self) -> bool {
        self.budget.fuel <= 0
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, fuel: u32) {
        self.budget.fuel -= fuel as Fuel;
    }

    /// Whether a run of blocks of so many `bytes` is too long to scan at once.
    #[inline(always)]
    pub(in crate::collector) fn is_too_long(&self, bytes: u32) -> bool {
        bytes > PIECE
    }

    /// The bitmap has been searched from the finger up to `end`.
    #[inline(always)]
    pub(in crate::collector) fn spend_on_search(&mut self, end: u32) {
        self.budget.fuel -= ((end.wrapping_sub(self.finger) as i32 >> 4) + 50) as Fuel;
    }

    #[inline(always)]
    pub(in crate::collector) fn spend_on_run(&mut self, bytes: u32) {
        self.spend(RUN_FUEL + SCAN_FUEL * bytes);
    }

    #[inline(always)]
    pub(in crate::collector) fn spend_on_block(&mut self) {
        self.spend(48);
    }

    /// Scans the small, simple blocks on top of the mark stack. Copying leaves so many pointers to lower
    /// addresses that most blocks come this way, and few of them start a run.
    #[inline(never)]
    pub(in crate::collector) fn scan_postponed(&mut self) {
        let mut marker = *self;
        let memory = marker.bitmap.memory;
        marker.spend(64);
        while marker.stack != marker.stack_start()
            && let block = memory.load(marker.stack - 4)
            && block & 1 == 0
            && let header = Header(memory.load(block))
            && let bytes @ ..CHUNK = opaque(4 * header.words())
            && !marker.is_spent()
        {
            let is_plain = header.tag() < tag::SEGMENT;
            if !is_plain && may_hold_values(header) {
                break;
            }
            marker.stack -= 4;
            marker.spend(88);
            marker.bitmap.fill_short(block, bytes);
            if is_plain {
                marker.spend(6 * bytes);
                marker.scan_fields(0, block, bytes);
            }
        }
        (self.stack, self.dropped, self.budget.fuel) =
            (marker.stack, marker.dropped, marker.budget.fuel);
    }

    /// If the `entry` from the mark stack is the rest of a large block, scans a piece of that.
    #[inline(always)]
    pub(in crate::collector) fn resume_large_block(&mut self, entry: u32) -> bool {
        let is_rest = entry & 1 != 0;
        if is_rest {
            self.stack -= 4;
            self.scan_piece(entry - 1, self.bitmap.memory.load(self.stack));
        }
        is_rest
    }

    /// Scans the last piece of the first `bytes` of a block's fields, and leaves the rest on the mark stack.
    #[inline(never)]
    fn scan_piece(&mut self, block: u32, mut bytes: u32) {
        let memory = self.bitmap.memory;
        // Tying a recursive value may have made it a block of floats meanwhile.
        if plain_bytes(memory, block).is_none() {
            return;
        }
        let rest = bytes.saturating_sub(PIECE);
        self.spend_on_run(bytes - rest);
        if rest != 0 && self.stack + 8 <= self.stack_end {
            memory.store_words(self.stack, [rest, block + 1]);
            self.stack += 8;
        } else if rest != 0 {
            self.dropped = self.dropped.min(block);
        }
        while bytes != rest {
            let value = memory.load(block + bytes);
            if value & 1 == 0 {
                self.mark(value);
                self.spend(32);
            }
            bytes = opaque(bytes) - 4;
        }
    }
}

impl Collection<'_> {
    #[inline(always)]
    pub(in crate::collector) fn take_fuel(&mut self) {
        let left = self.runtime.pacer.marker.budget.fuel;
        self.budget.fuel = if self.runtime.is_paced() {
            left
        } else {
            UNLIMITED
        };
    }

    /// [`Self::scan_any_block`], for a block that is part of no run. Most of those hold no values.
    #[inline(always)]
    pub(in crate::collector) fn scan_lone_block(&mut self, start: u32) -> u32 {
        let header = Header(self.runtime.load(start));
        self.spend(RUN_FUEL + header.words() / 2);
        match may_hold_values(header) {
            true => self.scan_any_block(start),
            false => start + 4 + 4 * header.words(),
        }
    }

    /// Scans the block at `start`, or its first piece if it is plain, and gives its end.
    #[inline(never)]
    pub(super) fn scan_any_block(&mut self, start: u32) -> u32 {
        if let Some(bytes) = plain_bytes(self.runtime.memory, start) {
            self.scan_piece(start, bytes);
            return start + 4 + bytes;
        }
        let end = self.visit_block(start, Self::mark_field);
        self.spend(RUN_FUEL + SCAN_FUEL * (end - start));
        end
    }

    /// After marking: whether the blocks are to stay as they are, because the fuel has run out, or because
    /// the reserve can take all that would slide to `survivors`.
    #[inline(always)]
    pub(in crate::collector) fn leaves_blocks(&mut self, survivors: u32) -> bool {
        let (pacer, bytes) = (&mut self.runtime.pacer, self.marker.top - survivors);
        // A few long strings are quickly marked, but not quickly moved.
        pacer.marker.budget.fuel = self.marker.budget.fuel - (bytes / 2) as Fuel;
        // Copying takes longer than sliding.
        let can_copy = bytes < pacer.reserve && pacer.marker.budget.fuel > 2 * bytes as Fuel;
        pacer.marker.is_spent() || can_copy
    }

    /// The pacer has yet to go over the remembered fields.
    #[inline(always)]
    pub(in crate::collector) fn clear_marks(&mut self) {
        let end = if self.runtime.is_paced() {
            self.top
        } else {
            self.runtime.heap_end
        };
        self.bitmap.clear_exactly(self.low, end);
    }
}

#[inline(always)]
pub(super) fn may_hold_values(header: Header) -> bool {
    !(tag::ABSTRACT..tag::CUSTOM).contains(&header.tag())
}
