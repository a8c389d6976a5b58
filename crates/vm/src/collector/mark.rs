//! Marking. Most pointers lead from a younger block to an older one, which is upward, so
//! one sweep up the bitmap finds their targets. Only a pointer that leads back behind the
//! sweep needs the mark stack. If that is full, the sweep starts again from the block that
//! did not fit; each such round has marked a stack's worth of blocks, so there are few.
//!
//! The *finger* is how far the sweep has come. A block is named by the address of its header.
//! Its first bit says that it was found. The rest are set when it has been scanned.

use super::Collection;
use super::bitmap::Bitmap;
use super::pacer::Budget;
use super::roots::plain_bytes;
use crate::memory::opaque;
use core::ops::Range;

/// How many bytes of the heap [`Marker::is_unscanned`] looks at in one search.
const LOOKAHEAD: u32 = 1024;

/// How far marking has come.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Marker {
    pub(super) bitmap: Bitmap,
    /// The condemned blocks lie in `low..top`.
    pub(super) low: u32,
    pub(super) top: u32,
    /// Every marked block below this address has been scanned, or is on the mark stack.
    pub(super) finger: u32,
    /// The mark stack's next free word, and its end.
    pub(super) stack: u32,
    pub(super) stack_end: u32,
    /// The lowest block that did not fit on the mark stack, or `top`.
    pub(super) dropped: u32,
    pub(super) budget: Budget,
}

impl Collection<'_> {
    pub(super) fn mark_field(&mut self, address: u32) {
        self.marker.mark(self.runtime.load(address));
    }

    /// Scans every block that has been found, and all that these reach, unless the pacer's fuel runs out.
    #[inline(never)]
    pub(super) fn finish_marking(&mut self) {
        while !self.is_spent() {
            let start;
            if self.stack != self.stack_start() {
                self.scan_postponed();
            }
            if self.stack != self.stack_start() {
                self.stack -= 4;
                start = self.runtime.load(self.stack);
                if self.resume_large_block(start) {
                    continue;
                }
            } else {
                start = self.bitmap.next_set(self.finger, self.top);
                self.spend_on_search(start);
                self.finger = start;
                if start >= self.top {
                    self.finger = core::mem::replace(&mut self.marker.dropped, self.marker.top);
                    if self.finger == self.top {
                        return;
                    }
                    continue;
                }
            }
            let mut end = match self.runtime.takes_shortcuts() {
                true => self.scan_plain_run(start),
                false => start,
            };
            if end == start {
                end = self.scan_lone_block(start);
            } else {
                self.spend_on_run(end - start);
            }
            self.bitmap.fill(start, end);
            self.finger = self.finger.max(end);
        }
    }
}

impl Marker {
    #[inline(always)]
    pub(super) fn new(bitmap: Bitmap, condemned: Range<u32>, stack: Range<u32>) -> Self {
        Self {
            bitmap,
            low: condemned.start,
            top: condemned.end,
            finger: condemned.start,
            stack: stack.start,
            stack_end: stack.end,
            dropped: condemned.end,
            budget: Budget::new(stack.start),
        }
    }

    /// Notes that `value` is live, if it is a condemned block. [`Collection::finish_marking`] scans it.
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

    #[inline(always)]
    pub(super) fn keeps(&self, value: u32) -> bool {
        let header = value.wrapping_sub(4);
        value & 1 != 0 || !(self.low..self.top).contains(&header) || self.bitmap.get(header)
    }

    /// Puts a block that the sweep has passed on the mark stack, or else has the sweep return to it.
    /// That is rare while blocks lie in the order of their ages, which they do not under the pacer.
    #[cfg_attr(feature = "short-pauses", inline(always))]
    #[cfg_attr(not(feature = "short-pauses"), inline(never))]
    fn postpone(&mut self, header: u32) {
        if self.stack < self.stack_end {
            self.bitmap.memory.store(self.stack, header);
            self.stack += 4;
        } else if header < self.dropped {
            self.dropped = header;
        }
    }

    /// Scans a run of adjacent live blocks from the one at `start`, and gives the run's end. The
    /// caller sets all of its bits at once. Most of a collection is spent here.
    ///
    /// The run ends before any block that is not [plain](plain_bytes) or makes it too long for the
    /// pacer, so it may be empty. Otherwise the next block joins it in one of two ways:
    ///
    /// - The last field of this one points to it, as is usual in a list. That field then needs no
    ///   marking.
    /// - It has been found already, and the sweep would come to it next.
    #[inline(always)]
    fn scan_plain_run(&mut self, start: u32) -> u32 {
        let memory = self.bitmap.memory;
        let mut block = start;
        // All blocks ahead of the sweep are yet to be scanned. Of those behind it nothing is known.
        let mut unscanned_end = if start >= self.finger {
            self.top
        } else {
            start
        };
        while let Some(field_bytes) = plain_bytes(memory, block) {
            let next = opaque(block + field_bytes + 4);
            if self.is_too_long(next - start) {
                break;
            }
            let points_to_next = memory.load(block + field_bytes) == next + 4;
            let leads_on = points_to_next && self.is_unscanned(next, &mut unscanned_end);
            self.scan_fields(block, block, field_bytes - shared(4 * u32::from(leads_on)));
            if !leads_on && !self.awaits_sweep(next) {
                return next;
            }
            self.spend_on_block();
            block = next;
        }
        if block != start {
            // The field that leads to this block may have been skipped. Leave it to the sweep.
            self.finger = self.finger.max(block);
            self.mark(block + 4);
        }
        block
    }

    /// Whether the block at `header` is condemned, and known not to have been scanned.
    ///
    /// That holds for the blocks from the running one to `unscanned_end`. Once `header` is beyond
    /// these, the bound moves on to the next block that has been found, so that one search of the
    /// bitmap serves many cells of a list.
    #[inline(always)]
    fn is_unscanned(&self, header: u32, unscanned_end: &mut u32) -> bool {
        if header < *unscanned_end {
            return true;
        }
        let search_end = self.top.min(header + LOOKAHEAD);
        *unscanned_end = self.bitmap.next_set(header, search_end).min(self.top);
        header < *unscanned_end
    }

    /// Whether the block at `header` has been found, and lies ahead of the sweep.
    #[inline(always)]
    fn awaits_sweep(&self, header: u32) -> bool {
        (self.finger..self.top).contains(&header) && self.bitmap.get(header)
    }

    /// Marks what the first `bytes` of the fields of `block` point to.
    ///
    /// This is [`Self::mark`] within a run, where the finger lags and `at` shows how far the sweep is.
    #[inline(always)]
    pub(super) fn scan_fields(&mut self, at: u32, block: u32, mut bytes: u32) {
        while bytes != 0 {
            let value = self.bitmap.memory.load(block + bytes);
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

/// The plain collector is quicker with a loop for each value of `word`. The pacer's loop is too large for that.
#[inline(always)]
fn shared(word: u32) -> u32 {
    if cfg!(feature = "short-pauses") {
        opaque(word)
    } else {
        word
    }
}
