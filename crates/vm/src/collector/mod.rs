//! The collector: precise, generational, and compacting in place.
//!
//! The heap grows downward and blocks keep their order, so the young ones lie below an age
//! boundary. A minor collection marks those and slides the survivors up to it, whereupon
//! they are old. A full collection does the same with the boundary at the heap's end.
//!
//! One bitmap, with a bit for each word of the arena, serves twice. Below the boundary it
//! marks live words. Above it, it remembers the fields that may point to young blocks, so
//! the remembered set has no duplicates and cannot overflow. A table of the same size is
//! the mark stack and then holds the forwarding addresses. No pass visits a dead block.
//!
//! That is the *plain* collector. In a large arena the [`pacer`] uses its parts to work in short pauses.

mod bitmap;
mod census;
mod compact;
mod externals;
mod mark;
#[cfg_attr(not(feature = "short-pauses"), path = "pacer/off.rs")]
pub(crate) mod pacer;
mod roots;

use crate::{Arguments, Memory, Part, Runtime, Value};
use bitmap::Bitmap;
use core::ops::{Deref, DerefMut};
use mark::Marker;

#[cfg(feature = "host")]
pub use census::arena_for;
pub(crate) use externals::Custom;
pub use externals::Kept;
pub(crate) use roots::Frame;

/// Counters that cost nothing between collections.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub minor_collections: u32,
    pub full_collections: u32,
    /// All that was allocated before the last collection.
    pub(crate) allocated_bytes: u64,
}

/// The step of a collection that a [`WeakHook`] is called for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// All that the roots reach is marked. The hook may [`Collection::keep`] more, and
    /// drops its pointers to blocks that stay dead.
    Trace,
    /// No block has moved yet. The hook replaces each pointer that the collector does not
    /// trace, once, by its [`Collection::new_address`].
    Relocate,
}

/// Looks after pointers in [`Runtime::weak_lists`] and in abstract blocks, young and old.
pub(crate) type WeakHook = fn(&mut Collection, Phase);

/// A collection in progress.
pub(crate) struct Collection<'runtime> {
    marker: Marker,
    pub runtime: &'runtime mut Runtime,
    /// Blocks from here to `top` have no gap above them, and stay.
    settled: u32,
}

impl Deref for Collection<'_> {
    type Target = Marker;

    #[inline(always)]
    fn deref(&self) -> &Marker {
        &self.marker
    }
}

impl DerefMut for Collection<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Marker {
        &mut self.marker
    }
}

/// Divides an arena, and gives the end of the heap and the biased address of the cleared bitmap.
/// The pacer gets the `spared` bytes between the two tables.
#[inline(always)]
pub(crate) fn lay_out(memory: Memory, start: u32, bytes: u32, spared: u32) -> (u32, u32) {
    // Each 128 bytes of heap need a word in both tables, and so may a part at either end.
    let table_bytes = ((bytes - spared) / 136 + 2) * 4;
    let heap_end = start + bytes - spared - 2 * table_bytes;
    let bitmap = (heap_end + table_bytes + spared).wrapping_sub(start >> 7 << 2);
    if Part::Collector.is_linked() {
        Bitmap::at(memory, bitmap).clear(start, heap_end);
    }
    (heap_end, bitmap)
}

impl Runtime {
    #[inline(always)]
    fn bits(&self) -> Bitmap {
        Bitmap::at(self.memory, self.bitmap)
    }

    /// See [`Part::Shortcuts`]. The host decides as a firmware's build does, so that its tests meet both ways.
    #[inline(always)]
    fn takes_shortcuts(&self) -> bool {
        match cfg!(feature = "host") {
            true => self.capacity_bytes() > crate::part::TINY_ARENA_BYTES,
            false => Part::Shortcuts.is_linked(),
        }
    }

    /// Collects until `bytes` are free above `frame`, and tells whether they are.
    #[inline(always)]
    pub(crate) fn find_room(&mut self, frame: Frame, bytes: u32, full: bool) -> bool {
        Part::Collector.is_linked() && (self.collector)(self, frame, bytes, full)
    }

    /// A minor collection comes first, unless the last one kept nearly as much as a full one does.
    /// Then full ones are cheaper, since what a minor one keeps takes up room long after its death,
    /// and keeps more alive meanwhile: the dead cell of a queue leads to all later cells.
    #[inline(never)]
    pub(crate) fn make_room(&mut self, frame: Frame, bytes: u32, mut full: bool) -> bool {
        self.start_pause();
        loop {
            let old = self.heap_end - self.old;
            let weighs = self.takes_shortcuts();
            full |= weighs && self.live <= self.full_credit;
            self.collect(frame, full);
            self.note_collection(full);
            let free = self.room.wrapping_sub(frame.base) as i32;
            let enough = free >= 0 && free as u32 >= bytes;
            if full {
                self.low_water = free as u32 / 2;
                if weighs {
                    self.weigh_full_collection();
                }
                return enough;
            }
            if weighs {
                self.weigh_minor_collection(self.heap_end - self.old - old);
            }
            if enough && free as u32 >= self.low_water {
                return true;
            }
            full = true;
        }
    }

    #[inline(always)]
    fn start_pause(&mut self) {
        if Part::Statistics.is_linked() {
            self.statistics.allocated_bytes = self.allocated_bytes();
        }
        self.note_pause();
    }

    #[inline(always)]
    fn weigh_full_collection(&mut self) {
        self.live = self.heap_end - self.old;
        self.full_credit = self.full_credit.saturating_sub(self.live);
    }

    #[inline(always)]
    fn weigh_minor_collection(&mut self, promoted: u32) {
        if promoted + promoted / 2 > self.live {
            self.full_credit = 4 * promoted;
        }
    }

    /// Collects from within a primitive until `words` are free, and tells whether they are.
    ///
    /// `call` is the primitive's [`Arguments`] before any was taken. Blocks move, so the
    /// primitive takes its arguments again, and finds other values in
    /// [`Runtime::local_roots`]. Its scratch space is lost.
    pub(crate) fn collect_in_primitive(&mut self, call: Arguments, words: u32, full: bool) -> bool {
        let frame = Frame::of_primitive(self.memory, call);
        self.floor = frame.base;
        let is_free = self.find_room(frame, words.saturating_mul(4), full);
        if full {
            self.cover_gap();
        }
        is_free
    }

    /// [`Self::collect_in_primitive`], for the application's own externals.
    ///
    /// # Safety
    /// `call` is the running primitive's, and no value or bytes from before are used afterwards,
    /// except through the [local roots](Runtime::local_roots).
    #[inline(always)]
    pub unsafe fn collect_for_external(&mut self, call: Arguments, words: u32) -> bool {
        self.collect_in_primitive(call, words, false)
    }

    /// Marks and compacts the young blocks, or else all. Tells whether it has: the pacer may prevent it.
    fn collect(&mut self, frame: Frame, full: bool) -> bool {
        let (low, bitmap) = (self.heap_pointer(), self.bits());
        if full {
            bitmap.clear(self.old, self.heap_end);
            self.old = self.heap_end;
        }
        let mut collection = Collection {
            marker: Marker::new(bitmap, low..self.old, self.mark_stack()),
            settled: self.old,
            runtime: self,
        };
        collection.take_fuel();
        collection.visit_roots(frame, Collection::mark_field);
        collection.finish_marking();
        collection.call_hook(Phase::Trace);
        let survivors = collection.plan();
        if collection.leaves_blocks(survivors) {
            collection.clear_marks();
            return false;
        }
        collection.call_hook(Phase::Relocate);
        collection.note_survivors(survivors);
        collection.visit_roots(frame, Collection::update_field);
        collection.slide();
        collection.clear_marks();
        let count = match full {
            true => &mut self.statistics.full_collections,
            false => &mut self.statistics.minor_collections,
        };
        *count = count.wrapping_add(1);
        self.old = survivors;
        self.margin = self.least_margin;
        self.room = survivors.wrapping_sub(self.margin);
        true
    }
}

impl Collection<'_> {
    #[inline(always)]
    fn call_hook(&mut self, phase: Phase) {
        if Part::Weak.is_linked()
            && let Some(hook) = self.runtime.weak_hook
        {
            hook(self, phase);
        }
        if Part::Externals.is_linked()
            && let Some(hook) = self.runtime.kept.hook
        {
            hook(self, phase);
        }
    }

    /// Whether `value` survives, as far as marking has come. Ints and flash always do.
    pub fn is_live(&self, value: Value) -> bool {
        self.keeps(value.0)
    }

    /// Marks `value` and all that it reaches.
    pub fn keep(&mut self, value: Value) {
        self.mark(value.0);
        self.finish_marking();
    }

    /// Where the live `value` will be after this collection.
    pub fn new_address(&self, value: Value) -> Value {
        Value(self.forward(value.0))
    }
}
