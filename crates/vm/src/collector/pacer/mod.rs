//! Collection in short pauses, for arenas too large to compact in one.
//!
//! ```text
//! stack ->   hidden   <- nursery | reserve | old blocks and holes | tables
//!          ^ room     ^ heap     ^ old
//!                       pointer
//! ```
//!
//! Most of the gap between stack and heap is hidden in the margin, so the program stops when it has
//! filled a *nursery*. Each pause empties that, in the first of these ways that is quick enough:
//!
//! 1. The survivors are [copied](promote) into [holes] among the old blocks, or else into the *reserve*.
//! 2. They slide up to the old blocks, as in a plain minor collection.
//! 3. The whole nursery is declared old where it lies, which takes no time.
//!
//! What is left of the pause goes to the [cycle] that marks the old blocks and sweeps the dead into
//! holes. A [watermark] spares it the part of the stack that has not changed. When all this does not
//! make room, the plain collector compacts the arena in one long pause.
//!
//! Work is counted in *fuel*, an estimate of a Cortex-M4's cycles, so a program pauses at the same
//! points on every machine.

mod budget;
#[cfg(feature = "host")]
mod check;
mod cycle;
mod holes;
mod policy;
mod promote;
mod remembered;
mod watermark;

pub(super) use budget::Budget;

use super::bitmap::{Bitmap, CHUNK};
use super::{Collection, Frame, Marker};
use crate::runtime::Pending;
use crate::{Memory, Result, Runtime};
use budget::{Fuel, UNLIMITED};
use cycle::Cycle;
use holes::Holes;
use ocaml_riot_image::layout::has_short_pauses;

/// The fuel for one pause. With the pause's fixed costs it leaves a fifth of a millisecond at 64 MHz
/// to the program.
const PAUSE: Fuel = 42_000;
/// The fuel that the cycle gets when the program would otherwise sleep. An interrupt's handler waits for it.
const LEAST_SLICE: Fuel = 6_000;
/// The fuel for each byte of frames or of blocks that is scanned.
const SCAN_FUEL: u32 = 7;

#[repr(C)]
pub(crate) struct Pacer {
    /// Where the pacer's own tables start, or 0 if the plain collector is in charge. GDB finds this first.
    tables: u32,
    /// The base of the lowest frame that may have changed since the last pause.
    watermark: u32,
    /// The statics from here on are roots. Stores to the earlier ones pass the barrier.
    roots: u32,
    /// The bytes of the reserve.
    reserve: u32,
    /// The bytes that the next nursery is to have.
    nursery: u32,
    /// Four bytes for each remembered field, and the bytes of their list.
    remembered: u32,
    list_bytes: u32,
    holes: Holes,
    /// The cycle's, between pauses.
    marker: Marker,
    cycle: Cycle,
    /// The bytes that have been copied in this pause.
    survivors: u32,
    /// The fuel that copying has taken, until the marker's budget is charged with it.
    copying: u32,
    /// The last block that was copied, is not plain and has yet to be scanned, or 0.
    pending: u32,
    /// A gap narrower than this calls for compaction.
    least_gap: u32,
    long_pauses: u32,
    /// Whether the pause takes the place of a sleep.
    is_idle: bool,
    /// Whether the last wait has returned at once, after such a pause.
    has_returned: bool,
    #[cfg(feature = "host")]
    stress: check::Stress,
}

impl Pacer {
    #[inline(always)]
    pub(crate) fn new(memory: Memory) -> Self {
        Self {
            tables: 0,
            watermark: 0,
            roots: 0,
            reserve: 0,
            nursery: 0,
            remembered: 0,
            list_bytes: 0,
            holes: Holes::default(),
            marker: Marker::new(Bitmap::at(memory, 0), 0..0, 0..0),
            cycle: Cycle::default(),
            survivors: 0,
            copying: 0,
            pending: 0,
            least_gap: 0,
            long_pauses: 0,
            is_idle: false,
            has_returned: false,
            #[cfg(feature = "host")]
            stress: check::Stress::default(),
        }
    }
}

/// The offsets of the pacer's tables. The cycle's mark stack and the statics' part of the bitmap follow.
const STUB: u32 = 0;
const HOLES: u32 = STUB + watermark::STUB_BYTES;
const LIST: u32 = HOLES + holes::TABLE_BYTES;

/// With a list of this size, finding the fields that overflow it takes no longer than visiting them.
#[inline(always)]
fn list_bytes(arena: u32) -> u32 {
    arena / 1024 * 4
}

/// The bytes of an arena that the pacer's tables take, beside so many bytes of `statics`.
#[inline(always)]
pub(crate) fn table_bytes(arena: u32, statics: u32) -> u32 {
    let mark_stack = 128 + list_bytes(arena);
    match has_short_pauses(arena, statics) {
        true => LIST + list_bytes(arena) + mark_stack + statics / CHUNK * 4,
        false => 0,
    }
}

impl Runtime {
    /// Takes charge of a new heap, unless the [tables](table_bytes) have no bytes.
    #[inline(always)]
    pub(crate) fn start_pacing(&mut self, arena: u32, table_bytes: u32) {
        (self.pacer.watermark, self.pacer.roots) = (self.stack_base, self.first_static());
        if table_bytes == 0 {
            return;
        }
        self.bits().clear(self.first_static(), self.stack_base);
        self.pacer.tables = self.bits().cell(self.stack_base) - table_bytes;
        self.pacer.roots = self.stack_base - u32::from(self.preamble().root_bytes);
        (self.pacer.list_bytes, self.pacer.nursery) = (list_bytes(arena), policy::FIRST_NURSERY);
        self.collector = Self::pace;
        self.clear_holes();
        self.cover_gap();
    }

    /// Leaves the heap to the plain collector, for which holes are dead blocks.
    pub(crate) fn stop_pacing(&mut self) {
        if self.is_paced() {
            self.remove_watermark();
            self.forget_holes();
            // All statics are roots from now on, and their bits must not pass for marks.
            self.bits()
                .clear_exactly(self.first_static(), self.stack_base);
            (self.pacer.tables, self.pacer.list_bytes) = (0, 0);
            self.pacer.roots = self.first_static();
            self.collector = Self::make_room;
            self.uncover_gap();
        }
    }

    #[inline(always)]
    pub(crate) fn is_paced(&self) -> bool {
        self.pacer.tables != 0
    }

    /// The bytes of the heap that no block takes.
    #[inline(always)]
    pub(crate) fn vacant_bytes(&self) -> u32 {
        self.pacer.holes.bytes + self.pacer.reserve
    }

    /// How often the program has had to wait for a compaction that it did not ask for.
    #[inline(always)]
    pub(crate) fn long_pauses(&self) -> u32 {
        match self.is_paced() {
            true => self.pacer.long_pauses,
            false => self.statistics.full_collections,
        }
    }

    /// For a primitive that is about to sleep. If work will soon be due, the collector does a little of it,
    /// and the primitive runs again. That time this gives true, and one that `may_return` should do so.
    #[inline(always)]
    pub fn collect_before_sleeping(&mut self, may_return: bool) -> Result<bool> {
        let has_stepped = core::mem::take(&mut self.pacer.is_idle);
        // The way back here allocates too, which must not keep the program awake.
        let has_returned =
            core::mem::replace(&mut self.pacer.has_returned, has_stepped && may_return);
        let has_grown = self.old - self.heap_pointer() > policy::IDLE_NURSERY && !has_returned;
        if (has_grown || self.is_cycling()) && self.is_paced() && !has_stepped {
            self.pacer.is_idle = true;
            return Err(self.stop(Pending::Memory(0)));
        }
        Ok(has_stepped)
    }

    /// The marks of the cycle, which lie in the plain collector's second table.
    #[inline(always)]
    fn marks(&self) -> Bitmap {
        let origin = self.heap_end.wrapping_sub(self.stack_base >> 7 << 2);
        Bitmap::at(self.memory, origin)
    }

    /// [`Self::make_room`], in a short pause if possible. After a `full` collection nothing is hidden.
    #[inline(never)]
    fn pace(&mut self, frame: Frame, bytes: u32, full: bool) -> bool {
        self.start_pause();
        // Compaction would take the bits of remembered statics for marks, if they shared a word.
        let mut is_long = full || self.heap_pointer() - self.stack_base < CHUNK;
        loop {
            let knows_all_live = self.pause(frame, is_long);
            (self.margin, self.room) =
                (self.least_margin, self.old.wrapping_sub(self.least_margin));
            let gap = self.room.wrapping_sub(frame.base) as i32;
            if is_long {
                self.pacer.least_gap = policy::least_gap(gap);
            }
            let fits = gap >= 0 && gap as u32 >= bytes.max(self.pacer.least_gap);
            self.note_collection(knows_all_live);
            if fits && !full {
                self.open_nursery(frame.base, gap as u32, bytes);
            }
            if fits || is_long {
                // A program that asks for a collection asks for no bytes.
                self.pacer.long_pauses += u32::from(is_long && !(full && bytes == 0));
                return fits;
            }
            is_long = true;
        }
    }

    /// Empties the nursery and gives back the reserve. Tells whether a full collection has ended.
    #[inline(always)]
    fn pause(&mut self, frame: Frame, is_long: bool) -> bool {
        let (top, roots) = (self.old, self.pacer.roots);
        let (used, bottom) = (top - self.heap_pointer(), top + self.pacer.reserve);
        let is_full = is_long || self.is_worth_compacting();
        if is_full {
            self.remove_watermark();
            self.forget_remembered();
            self.retire_reserve(top);
        }
        let mut fuel = self.allowed_fuel();
        let root_fuel = SCAN_FUEL * (frame.base - self.pacer.watermark + self.stack_base - roots);
        let root_fuel = (root_fuel + self.remembered_fuel()) as Fuel;
        self.pacer.survivors = 0;
        let is_large =
            used > self.pacer.reserve || promote::most_fuel(used) as Fuel + root_fuel > fuel;
        if is_full || is_large && used != 0 {
            // Marking shows what survives, and changes nothing. It is half of the work, apart from the
            // passes over the bitmap.
            let span = if is_full { self.heap_end } else { top } - self.heap_pointer();
            let share = (fuel + fuel / 8 - (span / 8) as Fuel) / 2;
            self.pacer.marker.budget.fuel = if is_long {
                UNLIMITED
            } else {
                share - root_fuel
            };
            if is_full {
                self.pacer.roots = self.first_static();
            }
            // The word with the cycle's marks for the lowest old blocks may be needed for the nursery.
            let marks = self.load(self.marks().cell(top));
            let has_slid = !self.pacer.marker.is_spent() && self.collect(frame, is_full);
            self.store(self.marks().cell(top), marks);
            self.pacer.roots = roots;
            if has_slid && is_full {
                self.forget_holes();
                self.note_compaction();
                self.place_watermark(frame.base);
                return true;
            }
            let left = self.pacer.marker.budget.fuel;
            fuel -= (share - left) << u32::from(has_slid);
            if has_slid || left <= 0 {
                self.old = self.heap_pointer();
                self.retire_reserve(top);
                self.note_staying(top - self.old, has_slid, is_full);
            }
        }
        let has_ended = self.promote_and_advance(frame, bottom, used, fuel - root_fuel);
        self.place_watermark(frame.base);
        self.plan_cycle(frame.base, used, bottom, has_ended);
        has_ended
    }

    /// Copies what is still young, and spends the rest of the `fuel` on the cycle. Tells whether that has
    /// ended. The old blocks began at `bottom` when the pause did, and the nursery had `used` bytes.
    #[inline(always)]
    fn promote_and_advance(&mut self, frame: Frame, bottom: u32, used: u32, fuel: Fuel) -> bool {
        let (allowed, has_young) = (self.allowed_fuel(), self.old != self.heap_pointer());
        if self.remembered_fuel() as Fuel > allowed {
            // Their blocks have stayed where they were. All marked blocks and statics are scanned again instead.
            self.pacer.marker.dropped = self.old;
            self.pacer.cycle.statics = self.first_static();
            self.forget_remembered();
        }
        let mut collection = Collection {
            marker: self.pacer.marker,
            settled: 0,
            runtime: self,
        };
        (collection.low, collection.budget.fuel) = (collection.runtime.old, fuel);
        let is_marking = collection.top != 0;
        if is_marking {
            collection.bitmap.clear_exactly(collection.low, bottom);
        }
        if has_young || is_marking {
            collection.promote_and_shade(frame);
        }
        let (fuel, runtime) = (collection.budget.fuel, &mut *collection.runtime);
        runtime.forget_remembered();
        runtime.old += core::mem::take(&mut runtime.pacer.reserve);
        runtime.note_minor_collection(used, allowed - fuel, frame.base);
        // A pause that comes soon after the last is shorter.
        let earned = if runtime.pacer.is_idle {
            0
        } else {
            36 * (used + runtime.pacer.survivors)
        };
        collection.budget.fuel = fuel.max(allowed / 8).min(LEAST_SLICE + earned as Fuel);
        if is_marking {
            collection.advance_marking(frame);
        }
        self.pacer.marker = collection.marker;
        !self.is_marking() && self.is_cycling() && self.sweep()
    }

    #[inline(always)]
    fn allowed_fuel(&self) -> Fuel {
        #[cfg(feature = "host")]
        if let Some(fuel) = self.pacer.stress.fuel {
            return fuel;
        }
        PAUSE
    }

    /// Makes a hole of the reserve at `start`, since there are now old blocks below it.
    #[inline(always)]
    fn retire_reserve(&mut self, start: u32) {
        let bytes = core::mem::take(&mut self.pacer.reserve);
        self.add_hole(start, start + bytes);
    }

    #[inline(always)]
    fn forget_holes(&mut self) {
        self.clear_holes();
        self.pacer.reserve = 0;
        self.stop_cycle();
    }

    /// Gives the program the whole gap, and tells whether any was hidden.
    #[inline(always)]
    pub(crate) fn uncover_gap(&mut self) -> bool {
        let hidden = self.margin - self.least_margin;
        (self.room, self.margin) = (self.room.wrapping_add(hidden), self.least_margin);
        hidden != 0
    }

    /// Hides the gap above `room`, in whole words, since a primitive's scratch space follows the margin.
    #[inline(never)]
    fn hide_down_to(&mut self, room: u32) {
        let hidden = self.room.saturating_sub(room) & !3;
        (self.room, self.margin) = (self.room - hidden, self.margin + hidden);
    }

    /// Hides all that the nursery is not to grow by. A primitive may have been given more.
    #[inline(never)]
    pub(crate) fn cover_gap(&mut self) {
        if self.is_paced() {
            let used = self.old - self.heap_pointer();
            let left = self
                .pacer
                .nursery
                .saturating_sub(used)
                .max(2 * policy::LEAST_NURSERY);
            self.hide_down_to(self.pacer.watermark + left);
        }
    }

    /// Lays out a reserve, and a nursery with `bytes` free above the frame at `base`. The `gap` has those.
    #[inline(always)]
    fn open_nursery(&mut self, base: u32, gap: u32, bytes: u32) {
        let changing = base - self.pacer.watermark;
        let (nursery, reserve) = self.share_gap(gap, changing, bytes);
        if reserve != 0 {
            (self.old, self.room) = (self.old - reserve, self.room - reserve);
            self.label_hole(self.old, self.old + reserve);
        }
        self.pacer.reserve = reserve;
        self.hide_down_to(self.pacer.watermark + nursery);
    }
}
