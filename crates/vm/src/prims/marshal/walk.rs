//! A depth-first walk that numbers the blocks it has seen.
//!
//! A block of the heap gets its number in place of its header, which waits in a log until the walk
//! ends. Other blocks may be in flash, so their numbers are in a hash table. The log, the table and
//! the stack are taken from the heap as they grow, and nothing else can run in the meantime.

use super::fields::Fields;
use crate::block::tag;
use crate::memory::opaque;
use crate::{Header, Predefined, Result, Runtime, Value};
use core::ops::Range;

/// The tag of a numbered block. No walk enters the blocks that really have it.
const NUMBERED: u8 = tag::SEGMENT;
/// A log entry is a block's distance from the heap's end above [`NUMBERED`], and then its header.
/// Within this distance the first of these fits a word.
const MAX_REACH: u32 = 1 << 26;

pub(super) struct Walk {
    fields: Fields,
    finds_sharing: bool,
    /// Blocks nearer than this to the heap's end are numbered in place.
    reach: u32,
    /// Pairs of a block and the header that it would have got, at most three quarters full.
    table: Value,
    tabled: u32,
    /// The header that the next block gets. It holds the number of blocks so far, in 24 bits.
    next_header: u32,
}

impl Walk {
    /// Runs `body` on a new walk, and then leaves the heap as it was. If `body` fails, what the walk
    /// took stays as garbage, since an exception may lie below it.
    #[inline(always)]
    pub fn run<T>(
        runtime: &mut Runtime,
        finds_sharing: bool,
        body: impl FnOnce(&mut Runtime, &mut Self) -> Result<T>,
    ) -> Result<T> {
        let (room, log_end) = (runtime.room, runtime.heap_pointer());
        let (fields, table) = (Fields::new(runtime), runtime.empty_array());
        let reach = if finds_sharing {
            (runtime.heap_end - log_end).min(MAX_REACH)
        } else {
            0
        };
        let outcome = body(
            runtime,
            &mut Self {
                fields,
                finds_sharing,
                reach: opaque(reach),
                table,
                tabled: 0,
                next_header: NUMBERED.into(),
            },
        );
        restore_headers(runtime, log_end);
        if outcome.is_ok() {
            runtime.room = room;
        }
        outcome
    }

    /// Puts these fields of `block` ahead of all others.
    #[inline(always)]
    pub fn descend(
        &mut self,
        runtime: &mut Runtime,
        block: Value,
        fields: Range<u32>,
    ) -> Result<()> {
        self.fields.enter(
            runtime,
            block.address_of(fields.start),
            block.address_of(fields.end),
        )
    }

    #[inline(always)]
    pub fn next(&mut self, runtime: &Runtime) -> Option<Value> {
        self.fields
            .next(runtime)
            .map(|address| Value(runtime.load(address)))
    }

    /// If the walk has met `block` before, gives how many blocks ago that was.
    ///
    /// Otherwise this numbers it, which may overwrite its header until the walk ends. So the
    /// caller goes on with `header`, which it has just read.
    #[inline(always)]
    pub fn visit(
        &mut self,
        runtime: &mut Runtime,
        block: Value,
        header: Header,
    ) -> Result<Option<u32>> {
        let (tag, distance) = (header.tag(), runtime.heap_end.wrapping_sub(block.0));
        // The other tags are needed again: to find a bigarray's parts, or what a lazy value holds.
        if distance < self.reach && (tag < tag::FORCING && header.0 >> 8 != 0 || tag == tag::STRING)
        {
            let first = Header(distance << 6 | u32::from(NUMBERED));
            let entry = runtime.alloc_word(first)?;
            runtime.store(entry.0, header.0);
            runtime.store(block.0 - 4, self.next_header);
        } else if !self.finds_sharing {
            return Ok(None);
        } else if tag == NUMBERED {
            return Ok(Some((self.next_header - header.0) >> 8));
        } else if header.0 >> 8 == 0 {
            return Ok(None);
        } else {
            if 8 * self.tabled >= 3 * runtime.header(self.table).fields() {
                self.table = rehashed(runtime, self.table)?;
            }
            let entry = find(runtime, self.table, block);
            if runtime.field(entry, 0) == block {
                return Ok(Some((self.next_header - runtime.word(entry, 1)) >> 8));
            }
            runtime.init_field(entry, 0, block);
            runtime.set_word(entry, 1, self.next_header);
            self.tabled += 1;
        }
        let next_header = self.next_header.checked_add(1 << 8);
        self.next_header =
            next_header.ok_or_else(|| runtime.raise_constant(Predefined::OutOfMemory))?;
        Ok(None)
    }

    /// How many blocks have a number.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        self.next_header >> 8
    }
}

/// Replays the log, which lies among the other blocks that were allocated below `end`. Its entries
/// become dead blocks, so that the heap can be walked again.
#[inline(never)]
fn restore_headers(runtime: &Runtime, end: u32) {
    let memory = runtime.memory;
    // Shifting an entry leaves the top bits of its tag in the distance.
    let origin = runtime.heap_end - 4 + u32::from(NUMBERED >> 6);
    let mut at = runtime.heap_pointer();
    while at != end {
        let [first, header] = memory.load_words(at);
        if Header(first).tag() == NUMBERED {
            memory.store(origin - (opaque(first) >> 6), header);
            memory.store(at, Header::new(tag::ABSTRACT, 1).0);
            at += 8;
        } else {
            at += 4 + 4 * Header(first).words();
        }
    }
}

/// The entry of `block`, or the empty one where it belongs.
#[inline(always)]
fn find(runtime: &Runtime, table: Value, block: Value) -> Value {
    let bytes = 4 * runtime.header(table).fields();
    let mask = bytes - 8;
    // The product's top bits are the well mixed ones.
    let mut offset =
        ((u64::from(block.0.wrapping_mul(0x9e37_79b1)) * u64::from(bytes)) >> 32) as u32;
    loop {
        let entry = Value(table.0 + (offset & mask));
        let found = runtime.field(entry, 0);
        if found == block || found.0 == 0 {
            return entry;
        }
        offset = offset.wrapping_add(8);
    }
}

#[cold]
fn rehashed(runtime: &mut Runtime, table: Value) -> Result<Value> {
    let words = runtime.header(table).fields();
    let larger = runtime.alloc_filled(tag::ABSTRACT, (2 * words).max(16), Value(0))?;
    for index in 0..words / 2 {
        let block = runtime.field(table, 2 * index);
        if block.0 != 0 {
            runtime.set_pair(
                find(runtime, larger, block),
                0,
                runtime.pair(table, 2 * index),
            );
        }
    }
    Ok(larger)
}
