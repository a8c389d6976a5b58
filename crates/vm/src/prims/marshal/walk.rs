//! A depth-first walk that numbers the blocks it has seen.
//!
//! Blocks in flash cannot be marked, so the numbers are in a hash table. The table and the stack
//! are blocks that grow as they fill, which leaves the scratch space to the caller.

use crate::block::{MAX_WORDS, tag};
use crate::{Result, Runtime, Value};
use core::ops::Range;

/// The fields that are still to be visited, as ranges of addresses.
pub(super) struct Fields {
    next: u32,
    end: u32,
    /// The ranges that were interrupted, none of them empty, lie below `top` in the block `stack`.
    stack: Value,
    top: u32,
    limit: u32,
}

impl Fields {
    pub fn new(runtime: &Runtime) -> Self {
        let stack = runtime.empty_array();
        Self {
            next: 0,
            end: 0,
            stack,
            top: stack.0,
            limit: stack.0,
        }
    }

    /// Puts `next..end` first.
    #[inline(always)]
    pub fn enter(&mut self, runtime: &mut Runtime, next: u32, end: u32) -> Result<()> {
        if self.next != self.end {
            if self.top == self.limit {
                let used = self.top - self.stack.0;
                self.stack = grown(runtime, self.stack)?;
                (self.top, self.limit) = (
                    self.stack.0 + used,
                    self.stack.address_of(runtime.size(self.stack)),
                );
            }
            runtime.store(self.top, self.next);
            runtime.store(self.top + 4, self.end);
            self.top += 8;
        }
        (self.next, self.end) = (next, end);
        Ok(())
    }

    /// The address of the next field.
    #[inline(always)]
    pub fn next(&mut self, runtime: &Runtime) -> Option<u32> {
        if self.next == self.end {
            if self.top == self.stack.0 {
                return None;
            }
            self.top -= 8;
            (self.next, self.end) = (runtime.load(self.top), runtime.load(self.top + 4));
        }
        self.next += 4;
        Some(self.next - 4)
    }
}

#[cold]
fn grown(runtime: &mut Runtime, stack: Value) -> Result<Value> {
    let words = runtime.size(stack);
    let larger = runtime.alloc(tag::ABSTRACT, (2 * words).max(8))?;
    runtime.move_words(stack.0, larger.0, words);
    Ok(larger)
}

#[derive(PartialEq, Eq)]
pub(super) enum Visit {
    First,
    /// It was first seen this many blocks ago.
    Again(u32),
}

pub(super) struct Walk {
    fields: Fields,
    /// Pairs of a block and its number, at most three quarters full. Unit if sharing is ignored.
    table: Value,
    /// How many blocks have a number.
    pub count: u32,
}

impl Walk {
    pub fn new(runtime: &mut Runtime, finds_sharing: bool) -> Result<Self> {
        let table = if finds_sharing {
            runtime.alloc_filled(tag::ABSTRACT, 64, Value(0))?
        } else {
            Value::UNIT
        };
        Ok(Self {
            fields: Fields::new(runtime),
            table,
            count: 0,
        })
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

    #[inline(always)]
    pub fn visit(&mut self, runtime: &mut Runtime, block: Value) -> Result<Visit> {
        if self.table.is_int() {
            return Ok(Visit::First);
        }
        let entry = find(runtime, self.table, block);
        if runtime.field(entry, 0) == block {
            return Ok(Visit::Again(self.count - runtime.word(entry, 1)));
        }
        runtime.init_field(entry, 0, block);
        runtime.set_word(entry, 1, self.count);
        self.count += 1;
        if 8 * self.count > 3 * runtime.header(self.table).fields() {
            self.table = rehashed(runtime, self.table)?;
        }
        Ok(Visit::First)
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
    // Fewer steps are faster, as long as they leave half of the gap for the message.
    let affordable = (runtime.free_bytes() / 8).min(MAX_WORDS);
    let factor = [8, 4]
        .into_iter()
        .find(|factor| factor * words <= affordable)
        .unwrap_or(2);
    let larger = runtime.alloc_filled(tag::ABSTRACT, factor * words, Value(0))?;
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
