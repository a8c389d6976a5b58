//! The summary of a program's memory, and its text.

use super::text::{Output, write};
use crate::{Part, Runtime, tag};

/// The kinds of block that a [`Report`] counts.
pub const KINDS: [&str; 8] = [
    "records, variants, arrays",
    "closures",
    "objects",
    "continuations",
    "strings",
    "floats",
    "float arrays",
    "custom blocks",
];

/// The index in [`KINDS`] for each tag from [`tag::CLOSURE`] on.
const KIND_OF_TAG: [u8; 9] = [1, 2, 3, 0, 7, 4, 5, 6, 7];

/// Sizes are in bytes, with the blocks' headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// What heap and stack share.
    pub capacity: u32,
    /// Right after a full collection, this is what is live.
    pub heap: u32,
    pub stack: u32,
    pub free: u32,
    /// The most that was live at a full collection.
    pub peak_heap: u32,
    pub peak_stack: u32,
    pub minor_collections: u32,
    pub full_collections: u32,
    /// In microseconds, if the board has a stopwatch.
    pub longest_pause: Option<u32>,
    /// How often the arena had to be compacted in one go, if the collector works in short pauses.
    pub long_pauses: Option<u32>,
    /// The number of blocks and their size, for each of [`KINDS`].
    pub kinds: [[u32; 2]; KINDS.len()],
}

impl Report {
    /// `c_stack` is what [`System::c_stack`](crate::System::c_stack) gives.
    pub fn write(&self, c_stack: Option<[u32; 2]>, out: &mut impl Output) {
        write(
            out,
            "OCaml memory: % bytes\n  heap: % (peak %)\n  stack: % (peak %)\n  free: %\n  collections: % minor, % full\n",
            &[
                self.capacity,
                self.heap,
                self.peak_heap,
                self.stack,
                self.peak_stack,
                self.free,
                self.minor_collections,
                self.full_collections,
            ],
        );
        if let Some(count) = self.long_pauses {
            write(out, "  long pauses: %\n", &[count]);
        }
        if let Some(pause) = self.longest_pause {
            write(out, "  longest pause: % us\n", &[pause]);
        }
        if let Some(c_stack) = c_stack {
            write(out, "  C stack: peak % of %\n", &c_stack);
        }
        for (name, sizes) in KINDS.iter().zip(&self.kinds) {
            if sizes[0] != 0 {
                out(b"  ");
                out(name.as_bytes());
                write(out, ": % blocks, % bytes\n", sizes);
            }
        }
    }
}

impl Runtime {
    /// What a firmware without the statistics prints when its arena is full, and so has been collected.
    #[inline(always)]
    pub(super) fn write_brief_report(&self, out: &mut impl Output) {
        let stack = self.monitor.highest_frame.saturating_sub(self.stack_base);
        let figures = [self.capacity_bytes(), self.heap_bytes(), stack];
        write(
            out,
            "OCaml memory: % bytes\n  heap: %\n  stack: peak %\n",
            &figures,
        );
    }

    /// The figures that need no look at the heap. The stack is as at the last call of a primitive.
    #[inline(always)]
    pub(super) fn counters(&self) -> Report {
        let monitor = &self.monitor;
        // The running frame always has room for the largest.
        let stack_to = |base: u32| base - self.stack_base + self.preamble().frame_bytes;
        let (capacity, heap, stack) = (
            self.capacity_bytes(),
            self.heap_bytes(),
            stack_to(self.floor),
        );
        Report {
            capacity,
            heap,
            stack,
            free: capacity.saturating_sub(heap + stack),
            peak_heap: monitor.peak_heap,
            peak_stack: stack_to(monitor.highest_frame.max(self.floor)).min(capacity),
            minor_collections: self.statistics.minor_collections,
            full_collections: self.statistics.full_collections,
            longest_pause: (Part::Statistics.is_linked() && monitor.stopwatch.is_some())
                .then_some(monitor.longest_pause),
            long_pauses: self.is_paced().then(|| self.long_pauses()),
            kinds: Default::default(),
        }
    }

    pub(crate) fn report(&self) -> Report {
        let mut report = self.counters();
        for (_, header) in self.blocks(self.heap_pointer(), self.heap_end) {
            let kind = KIND_OF_TAG.get(usize::from(header.tag().wrapping_sub(tag::CLOSURE)));
            let [blocks, bytes] = &mut report.kinds[usize::from(*kind.unwrap_or(&0)) % KINDS.len()];
            *blocks += 1;
            *bytes += 4 + 4 * header.words();
        }
        report
    }
}
