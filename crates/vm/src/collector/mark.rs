//! Marking. Most pointers lead from a younger block to an older one, which is upward, so
//! one sweep up the bitmap finds their targets. Only a pointer that leads back behind the
//! sweep needs the mark stack. If that is full, the sweep starts again from the block that
//! did not fit; each such round has marked a stack's worth of blocks, so there are few.
//!
//! A block's first bit says that it was found. The rest are set when it has been scanned.

use super::Collection;
use super::roots::Contents;

impl Collection<'_> {
    #[inline(always)]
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
        if self.stack < self.bitmap.cell(self.runtime.stack_base) {
            self.runtime.store(self.stack, header);
            self.stack += 4;
        } else {
            self.dropped = self.dropped.min(header);
        }
    }

    /// Scans every block that has been found, and all that these reach.
    #[inline(never)]
    pub(super) fn finish_marking(&mut self) {
        loop {
            if self.stack != self.runtime.heap_end {
                self.stack -= 4;
                let header = self.runtime.load(self.stack);
                self.scan(header, header);
                continue;
            }
            let start = self.bitmap.next_set(self.finger, self.top);
            if start < self.top {
                self.finger = start;
                self.finger = self.scan(start, self.top);
            } else if self.dropped < self.top {
                self.finger = core::mem::replace(&mut self.dropped, self.top);
            } else {
                self.finger = self.top;
                return;
            }
        }
    }

    /// Scans the block at `start` and the found blocks that follow it without a gap before
    /// `limit`. Gives their end.
    #[inline(never)]
    fn scan(&mut self, start: u32, limit: u32) -> u32 {
        let (memory, bitmap) = (self.runtime.memory, self.bitmap);
        let (first, span) = (self.low + 4, self.top - self.low);
        let mut at = start;
        loop {
            let (contents, end) = Contents::of(memory, at);
            match contents {
                Contents::Values => loop {
                    at += 4;
                    if at == end {
                        break;
                    }
                    let value = memory.load(at);
                    if value & 1 == 0
                        && value.wrapping_sub(first) < span
                        && bitmap.set(value - 4)
                        && (value < at || value <= self.finger)
                    {
                        self.postpone(value - 4);
                    }
                },
                Contents::Frames => {
                    self.finger = self.finger.max(at);
                    self.visit_segment(at, end, Self::mark_field);
                }
                Contents::Bytes => {}
            }
            at = end;
            if at >= limit || !bitmap.get(at) {
                bitmap.fill(start, at);
                return at;
            }
        }
    }
}
