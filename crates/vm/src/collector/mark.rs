//! Marking. Most pointers lead from a younger block to an older one, which is upward, so
//! one sweep up the bitmap finds their targets. Only a pointer that leads back behind the
//! sweep needs the mark stack. If that is full, the sweep starts again from the block that
//! did not fit; each such round has marked a stack's worth of blocks, so there are few.
//!
//! A block's first bit says that it was found. The rest are set when it has been scanned.

use super::Collection;
use super::roots::plain_bytes;
use crate::memory::opaque;

/// How far the bitmap is searched at a time, behind the sweep.
const LOOKAHEAD: u32 = 1024;

impl Collection<'_> {
    #[inline(never)]
    pub(super) fn mark(&mut self, value: u32) {
        let header = value.wrapping_sub(4);
        if value & 1 == 0
            && (self.low..self.top).contains(&header)
            && self.bitmap.set(header)
            && header < self.finger
        {
            self.postpone(header);
        }
    }

    pub(super) fn mark_field(&mut self, address: u32) {
        self.mark(self.runtime.load(address));
    }

    #[inline(never)]
    fn postpone(&mut self, header: u32) {
        if self.stack < self.stack_end {
            self.runtime.store(self.stack, header);
            self.stack += 4;
        } else if header < self.dropped {
            self.dropped = header;
        }
    }

    /// Scans every block that has been found, and all that these reach.
    #[inline(never)]
    pub(super) fn finish_marking(&mut self) {
        loop {
            let start;
            if self.stack != self.runtime.heap_end {
                self.stack -= 4;
                start = self.runtime.load(self.stack);
            } else {
                start = self.bitmap.next_set(self.finger, self.top);
                self.finger = start;
                if start >= self.top {
                    self.finger = core::mem::replace(&mut self.dropped, self.top);
                    if self.finger == self.top {
                        return;
                    }
                    continue;
                }
            }
            let mut end = self.scan_plain(start);
            if end == start {
                end = self.visit_block(start, Self::mark_field);
            }
            self.bitmap.fill(start, end);
            self.finger = self.finger.max(end);
        }
    }

    /// Scans the block at `start`, if it is plain, and goes on with the next for as long as that
    /// is live and has yet to be scanned. Gives their end. Most of a collection is spent here.
    #[inline(always)]
    fn scan_plain(&mut self, start: u32) -> u32 {
        let memory = self.runtime.memory;
        let mut at = start;
        // No block that starts after `at` and before this has been scanned.
        let mut unscanned = if start >= self.finger {
            self.top
        } else {
            start
        };
        while let Some(bytes) = plain_bytes(memory, at) {
            let next = opaque(at + bytes + 4);
            // As in a list, the last field often leads to the very next block.
            let leads_on = memory.load(at + bytes) == next + 4
                && (next < unscanned || {
                    unscanned = self
                        .bitmap
                        .next_set(next, self.top.min(next + LOOKAHEAD))
                        .min(self.top);
                    next < unscanned
                });
            if leads_on {
                self.scan_fields(at, bytes - 4);
            } else {
                self.scan_fields(at, bytes);
                if !(self.finger..self.top).contains(&next) || !self.bitmap.get(next) {
                    return next;
                }
            }
            at = next;
        }
        if at != start {
            self.finger = self.finger.max(at);
            self.mark(at + 4);
        }
        at
    }

    /// Marks what the first `bytes` of the block at `at` point to.
    #[inline(always)]
    fn scan_fields(&mut self, at: u32, mut bytes: u32) {
        while bytes != 0 {
            let value = self.runtime.memory.load(at + bytes);
            if value & 1 == 0 {
                let header = value.wrapping_sub(4);
                if header < self.top
                    && header >= self.low
                    && self.bitmap.set(header)
                    && (header < at || header < self.finger)
                {
                    self.postpone(header);
                }
            }
            bytes = opaque(bytes) - 4;
        }
    }
}
