//! How large the nursery is, and when a cycle starts. Nothing here decides whether a result is right.

use super::{Fuel, PAUSE};
use crate::Runtime;

/// The largest nursery that is copied without marking it first.
const SMALL_NURSERY: u32 = 3328;
/// What the program may allocate before the next pause, if the gap allows and much of it dies, so that
/// pauses keep apart.
pub(super) const LEAST_NURSERY: u32 = 1024;
/// Passing over the bitmap of a larger one would take too much of a pause.
const LARGEST_NURSERY: u32 = 40 << 10;
pub(super) const FIRST_NURSERY: u32 = 5 << 10;
/// A program that is about to sleep empties a nursery of this size first.
pub(super) const IDLE_NURSERY: u32 = 512;
/// A larger block takes too long to copy, so it gets no reserve and stays where it is made.
const LARGEST_COPIED: u32 = 24 << 10;

/// So little can be compacted in one pause, if it lies within [`COMPACTED_SPAN`].
const COMPACTED_LIVE: u32 = 3 << 10;
const COMPACTED_SPAN: u32 = 64 << 10;
/// About what one pause of a cycle gets through, in bytes of old blocks and frames.
const BYTES_PER_PAUSE: u32 = 4096;
/// What may be promoted between two cycles, however little is live.
const LEAST_GROWTH: u32 = 8 << 10;
/// A gap that can lose a nursery.
const WIDE_GAP: u32 = 20 << 10;
/// A gap that is to be kept for the nursery and its reserve.
pub(super) const NARROW_GAP: u32 = 7 << 10;

/// The gap below which it is better to compact, if compaction last left `gap`.
#[inline(always)]
pub(super) fn least_gap(gap: i32) -> u32 {
    (gap.max(0) as u32 / 2).min(1024)
}

impl Runtime {
    /// Divides the `gap` between a nursery of about the wanted size and its reserve.
    ///
    /// The nursery is counted from the watermark, since the `changing` bytes of stack above that may
    /// be given up. It has room for `bytes`.
    #[inline(always)]
    pub(super) fn share_gap(&self, gap: u32, changing: u32, bytes: u32) -> (u32, u32) {
        let least = changing + bytes + LEAST_NURSERY.min(self.pacer.nursery).min((gap - bytes) / 4);
        // If it has to be declared old, the cycle that frees it needs room to run.
        let most = gap
            .saturating_sub(self.live / 2 + 2 * NARROW_GAP)
            .max(gap * 3 / 8);
        let nursery = self.pacer.nursery.min(most);
        let reserve = nursery.min(SMALL_NURSERY).max(least) & !3;
        let nursery = nursery.max(least) & !3;
        let has_reserve = bytes <= LARGEST_COPIED && nursery + reserve <= changing + gap;
        (nursery, if has_reserve { reserve } else { 0 })
    }

    /// Whether so little is live that a full collection is short, and better than a minor one for the
    /// reasons that [`Self::make_room`] gives.
    #[inline(always)]
    pub(super) fn is_worth_compacting(&self) -> bool {
        self.live <= self.full_credit
            && self.live + self.preamble().statics_bytes <= COMPACTED_LIVE
            && self.heap_end - self.heap_pointer() <= COMPACTED_SPAN
            && !self.is_cycling()
    }

    #[inline(always)]
    pub(super) fn note_compaction(&mut self) {
        self.weigh_full_collection();
        self.allow_growth();
        if self.live <= COMPACTED_LIVE {
            self.pacer.nursery = (2 * self.pacer.nursery).clamp(FIRST_NURSERY, LARGEST_NURSERY);
        }
    }

    /// So many `bytes` have become old without being copied. Unless they have `slid`, that is the whole
    /// nursery, since too much has survived for one pause: of the nursery, or else of the `full` heap.
    #[inline(always)]
    pub(super) fn note_staying(&mut self, bytes: u32, slid: bool, full: bool) {
        if slid {
            // The plain collector has counted these.
            self.statistics.minor_collections = self.statistics.minor_collections.wrapping_sub(1);
        } else {
            self.pacer.survivors = bytes;
            self.pacer.nursery = 0;
            // The reserve is lost to the gap until the next cycle.
            self.low_water = self.low_water.saturating_add(SMALL_NURSERY);
        }
        if full {
            self.live = COMPACTED_LIVE + 4;
        }
    }

    /// Emptying a nursery of `used` bytes has taken `fuel`. The running frame is at `base`.
    #[inline(always)]
    pub(super) fn note_minor_collection(&mut self, used: u32, fuel: Fuel, base: u32) {
        self.statistics.minor_collections = self.statistics.minor_collections.wrapping_add(1);
        self.note_promotion(self.pacer.survivors);
        self.weigh_minor_collection(self.pacer.survivors);
        // In a large nursery more has time to die, but too much may survive. A wide gap can afford to try.
        let is_wide = self.old - base >= WIDE_GAP;
        let is_light = fuel < PAUSE / 4 && self.pacer.survivors < SMALL_NURSERY / 4;
        let nursery = self.pacer.nursery;
        self.pacer.nursery =
            if nursery >= SMALL_NURSERY && (is_wide && fuel < PAUSE * 3 / 4 || is_light) {
                (2 * nursery).min(LARGEST_NURSERY)
            } else if nursery > 2 * SMALL_NURSERY {
                nursery / 2
            } else {
                // Copying cannot be stopped, so take as much as this pause shows to be in time.
                let affordable = used * (PAUSE as u32 / 320) / (fuel as u32 / 256 + 1);
                affordable
                    .min(2 * nursery + LEAST_NURSERY)
                    .clamp(LEAST_NURSERY, SMALL_NURSERY)
            };
    }

    /// Has the next cycle start when it only just has room to run, or when the old blocks have tripled.
    #[inline(never)]
    pub(super) fn allow_growth(&mut self) {
        let free = self.old - self.pacer.watermark + self.pacer.holes.bytes;
        let needed = (self.capacity_bytes() / 10 + NARROW_GAP).min(free / 2);
        self.low_water = needed.max(free.saturating_sub(2 * self.live + LEAST_GROWTH));
        // With less free a cycle would not end in time, and compaction does the work.
        if free < self.live / 8 {
            self.low_water = 0;
        }
    }

    /// Starts a cycle if it is time. While one runs, keeps the nursery so small that it ends before
    /// the arena is full. The last nursery had `used` bytes, and the old blocks began at `bottom`.
    #[inline(always)]
    pub(super) fn plan_cycle(&mut self, base: u32, used: u32, bottom: u32, has_ended: bool) {
        let (old_bytes, holes) = (self.heap_end - self.old, self.pacer.holes.bytes);
        if has_ended {
            self.live = old_bytes - holes;
            self.allow_growth();
            // Compaction may be tried next, and if it fails the gap loses the nursery.
            self.pacer.nursery = LEAST_NURSERY;
        }
        let free = self.old - base + holes;
        // The blocks that hem in the gap may have died by now, however little has been promoted.
        if holes > free / 2 && self.live < holes / 4 {
            self.low_water = self.low_water.saturating_add(used / 4);
        }
        // No hole would do for some block, so free bytes among the old ones are of little use.
        let is_squeezed =
            self.old < bottom && self.old - base < NARROW_GAP.min(self.low_water.saturating_mul(2));
        // The more survives, the more is promoted while a cycle runs.
        let sixteenths = (16 * self.pacer.survivors / (used | 1)).max(1);
        let is_hurried =
            sixteenths > 10 && free < self.capacity_bytes() * 3 / 8 && self.low_water != 0;
        if (free < self.low_water || is_squeezed || is_hurried) && !self.is_cycling() && !has_ended
        {
            self.full_credit = self.full_credit.max(self.live);
            if !self.is_worth_compacting() {
                self.start_cycle();
            }
        }
        if self.is_cycling() {
            let pauses = (self.capacity_bytes() - free) / BYTES_PER_PAUSE + 2;
            let least = if is_hurried {
                LEAST_NURSERY / 4
            } else {
                LEAST_NURSERY
            };
            let nursery = (free / pauses * 8 / sixteenths / (1 + u32::from(is_hurried))).max(least);
            self.pacer.nursery = self.pacer.nursery.min(nursery).min(SMALL_NURSERY);
        }
    }
}
