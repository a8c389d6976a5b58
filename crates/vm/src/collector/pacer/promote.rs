//! Copying the young survivors among the old blocks.
//!
//! The header of a block that has been copied says where to. Until its fields follow, the copy's
//! first field chains it to the others that wait. While the cycle marks, a copy counts as marked, and so all
//! the old blocks that it points to are marked too.

use super::super::{Collection, Frame, Marker};
use super::budget::may_hold_values;
use crate::memory::opaque;
use crate::{Header, Memory, Runtime, tag};

/// The bit that tells a copied block's header, since no block that is copied is so large. The other
/// bits are half of the copy's address.
const COPIED: u32 = 1 << 31;

/// The fuel for each block that is copied, and for each of its bytes.
const BLOCK_FUEL: u32 = 96;
const BYTE_FUEL: u32 = 3;

/// The fuel for copying a whole nursery of so many `bytes`, if its blocks are small.
#[inline(always)]
pub(super) fn most_fuel(bytes: u32) -> u32 {
    bytes * (BLOCK_FUEL / 10 + BYTE_FUEL)
}

/// The address of the copy's header, for a block that has been copied.
#[inline(always)]
fn copy_of(memory: Memory, block: u32) -> u32 {
    memory.load(block - 4) << 1
}

#[inline(always)]
fn is_copied(memory: Memory, block: u32) -> bool {
    memory.load(block - 4) & COPIED != 0
}

impl Collection<'_> {
    /// Goes over the roots that may have changed. It copies the young blocks that they reach, and has the
    /// cycle mark the old ones.
    #[inline(always)]
    pub(super) fn promote_and_shade(&mut self, frame: Frame) {
        let (memory, young, old) = (
            self.runtime.memory,
            self.runtime.heap_pointer(),
            self.runtime.old,
        );
        let vacant = self.runtime.vacant_bytes();
        self.visit_roots(frame, Self::promote_field);
        while self.runtime.pacer.pending != 0 {
            let original = self.runtime.pacer.pending;
            self.runtime.pacer.pending = memory.load(original);
            self.visit_block(copy_of(memory, original), Self::promote_field);
        }
        self.runtime.close_hole();
        self.marker
            .spend(core::mem::take(&mut self.runtime.pacer.copying));
        self.runtime.pacer.survivors += vacant - self.runtime.vacant_bytes();
        self.runtime.follow_exception(|block| {
            match (young..old).contains(&block.wrapping_sub(4)) {
                true => is_copied(memory, block).then(|| copy_of(memory, block) + 4),
                false => Some(block),
            }
        });
    }

    /// Has the word at `address` lead to the copy if it points to a young block, and marks an old one.
    /// Does the same for the fields of all the plain blocks that it copies.
    #[inline(never)]
    fn promote_field(&mut self, address: u32) {
        let (marker, runtime) = (&mut self.marker, &mut *self.runtime);
        let (memory, old) = (runtime.memory, runtime.old);
        // So many bytes of fields are to go from the block whose header is at `from` to the one at `to`.
        let (mut from, mut to, mut bytes) = (address - 4, address - 4, 4);
        let mut pending = 0;
        loop {
            let mut value = memory.load(from + bytes);
            if value & 1 != 0 {
            } else if value > old {
                if runtime.is_marking() {
                    marker.shade(value);
                }
            } else if value <= runtime.stack_base {
            } else if is_copied(memory, value) {
                value = copy_of(memory, value) + 4;
            } else {
                value = runtime.copy(value, &mut pending, marker) + 4;
            }
            memory.store(to + bytes, value);
            bytes = opaque(bytes) - 4;
            if bytes == 0 {
                if pending == 0 {
                    return;
                }
                (from, to) = (opaque(pending - 4), opaque(copy_of(memory, pending)));
                (bytes, pending) = (Header(memory.load(to)).bytes(), memory.load(to + 4));
            }
        }
    }
}

impl Runtime {
    /// Gives the address of the copy's header. A plain block joins the chain of `pending` ones. Any other
    /// is copied at once, and if it has values the original's first field puts it in the pacer's chain.
    #[inline(always)]
    fn copy(&mut self, block: u32, pending: &mut u32, marker: &mut Marker) -> u32 {
        let header = Header(self.load(block - 4));
        let bytes = opaque(4 + 4 * header.words());
        let copy = self.place_old(bytes);
        self.store(block - 4, copy >> 1 | COPIED);
        self.store(copy, header.0);
        self.pacer.copying += BLOCK_FUEL + BYTE_FUEL * bytes;
        if bytes == 4 {
        } else if header.tag() < tag::SEGMENT {
            self.store(copy + 4, core::mem::replace(pending, block));
        } else {
            self.copy_words(block, copy + 4, bytes - 4);
            if may_hold_values(header) {
                self.pacer.copying += 80;
                let next = core::mem::replace(&mut self.pacer.pending, block);
                self.store(block, next);
            }
        }
        if self.is_marking() {
            marker.mark_copy(copy, bytes);
        }
        copy
    }
}

/// Out of line, so that copying keeps its variables in registers.
impl Marker {
    #[cold]
    #[inline(never)]
    fn shade(&mut self, value: u32) {
        self.spend(56);
        self.mark(value);
    }

    #[cold]
    #[inline(never)]
    fn mark_copy(&mut self, copy: u32, bytes: u32) {
        self.spend(56);
        self.bitmap.fill(copy, copy + bytes);
    }
}
