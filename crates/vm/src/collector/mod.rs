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

mod bitmap;
mod census;
mod compact;
mod mark;
mod roots;

use crate::{Arguments, Memory, Runtime, Value};
use bitmap::Bitmap;

#[cfg(feature = "host")]
pub use census::arena_for;
pub(crate) use roots::Frame;

/// Counters that cost nothing between collections.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub minor_collections: u32,
    pub full_collections: u32,
    /// With [`Runtime::heap_bytes`], this adds up to all that was ever allocated.
    pub freed_bytes: u64,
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
    pub runtime: &'runtime mut Runtime,
    bitmap: Bitmap,
    /// The condemned blocks lie in `low..top`.
    low: u32,
    top: u32,
    /// Marking has scanned every marked block below this address, or has it on its stack.
    finger: u32,
    /// The mark stack's next free word.
    stack: u32,
    /// The end of the table, which is the start of the bitmap.
    stack_end: u32,
    /// The lowest block that did not fit on the mark stack, or `top`.
    dropped: u32,
    /// Blocks from here to `top` have no gap above them, and stay.
    settled: u32,
}

/// Divides an arena, and gives the end of the heap and the biased address of the cleared bitmap.
#[inline(always)]
pub(crate) fn lay_out(memory: Memory, start: u32, bytes: u32) -> (u32, u32) {
    // Each 128 bytes of heap need a word in both tables, and so may a part at either end.
    let table_bytes = (bytes / 136 + 2) * 4;
    let heap_end = start + bytes - 2 * table_bytes;
    let bitmap = (heap_end + table_bytes).wrapping_sub(start >> 7 << 2);
    Bitmap::at(memory, bitmap).clear(start, heap_end);
    (heap_end, bitmap)
}

impl Runtime {
    #[inline(always)]
    fn bits(&self) -> Bitmap {
        Bitmap::at(self.memory, self.bitmap)
    }

    /// Notes that the old field at `address` may point to a young block.
    #[inline(always)]
    pub(crate) fn remember(&mut self, address: u32) {
        self.bits().set(address);
    }

    /// Collects until `bytes` are free above `frame`, and tells whether they are.
    #[inline(always)]
    pub(crate) fn find_room(&mut self, frame: Frame, bytes: u32, full: bool) -> bool {
        (self.collector)(self, frame, bytes, full)
    }

    /// Leaves the collector out of a firmware whose program makes no garbage.
    #[inline(always)]
    pub fn drop_collector(&mut self) {
        self.collector = |_, _, _, _| false;
        self.note_no_collector();
    }

    /// A minor collection comes first, unless the last one kept nearly as much as a full one does.
    /// Then full ones are cheaper, since what a minor one keeps takes up room long after its death,
    /// and keeps more alive meanwhile: the dead cell of a queue leads to all later cells.
    #[inline(never)]
    pub(crate) fn make_room(&mut self, frame: Frame, bytes: u32, mut full: bool) -> bool {
        self.note_pause();
        loop {
            let old = self.heap_end - self.old;
            full |= self.live <= self.full_credit;
            self.collect(frame, full);
            self.note_collection(full);
            let free = self.room.wrapping_sub(frame.base) as i32;
            let enough = free >= 0 && free as u32 >= bytes;
            let kept = self.heap_end - self.old;
            if full {
                self.low_water = free as u32 / 2;
                (self.live, self.full_credit) = (kept, self.full_credit.saturating_sub(kept));
                return enough;
            }
            let promoted = kept - old;
            if promoted + promoted / 2 > self.live {
                self.full_credit = 4 * promoted;
            }
            if enough && free as u32 >= self.low_water {
                return true;
            }
            full = true;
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
        self.find_room(frame, words.saturating_mul(4), full)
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

    fn collect(&mut self, frame: Frame, full: bool) {
        let low = self.heap_pointer();
        let bitmap = self.bits();
        if full {
            bitmap.clear(self.old, self.heap_end);
            self.old = self.heap_end;
            self.statistics.full_collections = self.statistics.full_collections.wrapping_add(1);
        } else {
            self.statistics.minor_collections = self.statistics.minor_collections.wrapping_add(1);
        }
        let (top, end, stack_base) = (self.old, self.heap_end, self.stack_base);
        let mut collection = Collection {
            runtime: self,
            bitmap,
            low,
            top,
            finger: low,
            stack: end,
            stack_end: bitmap.cell(stack_base),
            dropped: top,
            settled: top,
        };
        collection.visit_roots(frame, Collection::mark_field);
        collection.finish_marking();
        collection.call_hook(Phase::Trace);
        let survivors = collection.plan();
        collection.call_hook(Phase::Relocate);
        collection.note_survivors();
        collection.visit_roots(frame, Collection::update_field);
        collection.slide();
        bitmap.clear(low, end);
        self.statistics.freed_bytes += u64::from(survivors - low);
        self.old = survivors;
        self.margin = self.least_margin;
        self.room = survivors.wrapping_sub(self.margin);
    }
}

impl Collection<'_> {
    #[inline(always)]
    fn call_hook(&mut self, phase: Phase) {
        if let Some(hook) = self.runtime.weak_hook {
            hook(self, phase);
        }
    }

    /// Whether `value` survives, as far as marking has come. Ints and flash always do.
    pub fn is_live(&self, value: Value) -> bool {
        let header = value.0.wrapping_sub(4);
        value.is_int() || !(self.low..self.top).contains(&header) || self.bitmap.get(header)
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
