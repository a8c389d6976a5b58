//! The stack of a depth-first traversal. It is a block that doubles as it fills, which leaves the
//! scratch space to the caller.

use crate::block::tag;
use crate::{Result, Runtime, Value};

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
