//! The cycle that frees old blocks: marking and then sweeping, each spread over many pauses.
//!
//! It is the plain collector's marker that runs, on the other of its two tables, until its fuel is
//! spent. In between the program moves pointers about, but cannot hide a block: the write barrier marks
//! what is stored in an old block, and each pause marks from the roots that may have changed. So marking
//! is complete when a pause leaves nothing to scan. Then each run of unmarked words becomes a hole.

use super::super::{Collection, Frame, Marker};
use super::budget::{PIECE, RUN_FUEL};
use super::policy::NARROW_GAP;
use super::{LIST, SCAN_FUEL};
use crate::Runtime;

/// What the cycle needs besides its [`Marker`], whose `top` is 0 unless the cycle is marking. The marker's
/// finger is also how far sweeping has come, and is 0 while the cycle rests.
#[derive(Default)]
pub(super) struct Cycle {
    /// The base of a frame whose callers have yet to be scanned, and have not run since the cycle began.
    pub frames: u32,
    /// The first static that has yet to be scanned.
    pub statics: u32,
}

impl Runtime {
    #[inline(always)]
    pub(super) fn is_cycling(&self) -> bool {
        self.pacer.marker.finger != 0
    }

    #[inline(always)]
    pub(super) fn is_marking(&self) -> bool {
        self.pacer.marker.top != 0
    }

    #[inline(always)]
    pub(super) fn stop_cycle(&mut self) {
        (self.pacer.marker.top, self.pacer.marker.finger) = (0, 0);
    }

    /// The nursery is empty, and the watermark in its place.
    #[inline(always)]
    pub(super) fn start_cycle(&mut self) {
        self.marks().clear(self.old, self.heap_end);
        let stack =
            self.pacer.tables + LIST + self.pacer.list_bytes..self.bits().cell(self.first_static());
        self.pacer.marker = Marker::new(self.marks(), self.old..self.heap_end, stack);
        self.pacer.cycle = Cycle {
            frames: self.pacer.watermark,
            statics: self.first_static(),
        };
    }

    /// Makes holes from the lowest address up, so that the highest are filled first. Tells whether all are made.
    #[inline(always)]
    pub(super) fn sweep(&mut self) -> bool {
        let (marks, heap_end) = (self.marks(), self.heap_end);
        // Holes so near the stack are not filled, so that the gap widens as their neighbours die.
        let drained = (self.low_water / 2).min(NARROW_GAP);
        while !self.pacer.marker.is_spent() {
            let from = self.pacer.marker.finger;
            let start = marks.next_clear(from, heap_end).min(heap_end);
            let end = marks.next_set(start, heap_end).min(heap_end);
            #[cfg(feature = "host")]
            self.poison(start, end);
            if start == self.old {
                self.old = end;
            } else if end < self.pacer.watermark + drained {
                self.label_hole(start, end);
            } else {
                self.add_hole(start, end);
            }
            if end == heap_end {
                self.stop_cycle();
                self.statistics.full_collections = self.statistics.full_collections.wrapping_add(1);
                return true;
            }
            self.pacer.marker.finger = end;
            self.pacer.marker.spend(2 * RUN_FUEL + (end - from) / 16);
        }
        false
    }
}

impl Collection<'_> {
    /// Marks until the fuel is spent. If nothing is left then, the sweep begins. The nursery is empty.
    #[inline(always)]
    pub(super) fn advance_marking(&mut self, _frame: Frame) {
        loop {
            self.finish_marking();
            if self.is_spent() {
                return;
            }
            let Cycle { frames, statics } = self.runtime.pacer.cycle;
            if frames != self.runtime.stack_base {
                let caller = Frame::caller(self.runtime.memory, frames);
                let last = frames.saturating_sub(PIECE).max(self.runtime.stack_base);
                let last = self.visit_frames(caller, last, Self::mark_field);
                self.runtime.pacer.cycle.frames = last;
                self.spend(SCAN_FUEL * (frames - last));
            } else if statics != self.runtime.pacer.roots {
                self.runtime.pacer.cycle.statics = self.scan_any_block(statics);
                self.spend(RUN_FUEL);
            } else {
                break;
            }
        }
        #[cfg(feature = "host")]
        self.check_marks(_frame);
        let marker = &self.marker;
        self.runtime
            .follow_exception(|block| marker.keeps(block).then_some(block));
        // The holes are unmarked too. The sweep finds them again, joined to their dead neighbours.
        self.runtime.clear_holes();
        (self.top, self.finger) = (0, self.runtime.old);
        // Enough to find some holes for the next pause.
        self.budget.fuel += 4000;
    }
}
