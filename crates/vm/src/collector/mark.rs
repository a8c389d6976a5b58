//! Marking. Most pointers lead from a younger block to an older one, which is upward, so
//! one sweep up the bitmap finds their targets. Only a pointer that leads back behind the
//! sweep needs the mark stack. If that is full, the sweep starts again from the block that
//! did not fit; each such round has marked a stack's worth of blocks, so there are few.
//!
//! A block's first bit says that it was found. The rest are set when it has been scanned.

use super::Collection;
use super::roots::last_plain_field;
use crate::memory::opaque;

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

    #[inline(always)]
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
            let (start, limit);
            if self.stack != self.runtime.heap_end {
                self.stack -= 4;
                (start, limit) = (self.runtime.load(self.stack), 0);
            } else {
                (start, limit) = (self.bitmap.next_set(self.finger, self.top), self.top);
                if start >= limit {
                    self.finger = core::mem::replace(&mut self.dropped, limit);
                    if self.finger == limit {
                        return;
                    }
                    continue;
                }
            }
            let mut end = self.scan_plain(start, limit);
            if end == start {
                self.finger = self.finger.max(start);
                end = self.visit_block(start, Self::mark_field);
            }
            self.bitmap.fill(start, end);
            self.finger = self.finger.max(end);
        }
    }

    /// Scans the block at `start` and the found blocks that follow it without a gap before
    /// `limit`, for as long as they are plain. Gives their end.
    ///
    /// Most of a collection is spent here, so it makes no calls.
    #[inline(never)]
    fn scan_plain(&mut self, start: u32, limit: u32) -> u32 {
        let (memory, bitmap, low) = (self.runtime.memory, self.bitmap, self.low);
        let span = self.top - low;
        let mut at = start;
        while let Some(last) = last_plain_field(memory, at) {
            let (next, mut leads_on) = (last + 4, false);
            while at != last {
                at = opaque(at + 4);
                let value = memory.load(at);
                if value & 1 == 0 {
                    let header = opaque(value.wrapping_sub(4));
                    if header == next && limit != 0 {
                        leads_on = true;
                    } else if header.wrapping_sub(low) < span
                        && bitmap.set(header)
                        && (header < at || header < self.finger)
                    {
                        self.postpone(header);
                    }
                }
            }
            at = next;
            if at >= limit || !leads_on && !bitmap.get(at) {
                return at;
            }
        }
        // The sweep has to find the block that is not plain.
        bitmap.set(at);
        at
    }
}
