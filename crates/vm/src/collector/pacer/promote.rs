//! Copying the young survivors among the old blocks.
//!
//! The header of a block that has been copied says where to. Its first field chains it to the others
//! whose copies have yet to be scanned. While the cycle marks, a copy counts as marked, and so all
//! the old blocks that it points to are marked too.

use super::super::{Collection, Frame};
use super::budget::may_hold_values;
use crate::memory::opaque;
use crate::{Header, Memory, tag};

/// The low bits of a copied block's header. No block has them, since one of tag 0 has whole words.
/// Above its lowest byte, the rest is the copy's distance from the nursery.
const COPIED: u32 = 0x100;
const COPIED_MASK: u32 = 0x1ff;

/// The fuel for each block that is copied, and for each of its bytes.
const BLOCK_FUEL: u32 = 176;
const BYTE_FUEL: u32 = 3;

/// The fuel for copying a whole nursery of so many `bytes`, if its blocks have the usual size.
#[inline(always)]
pub(super) fn most_fuel(bytes: u32) -> u32 {
    bytes * (BLOCK_FUEL / 16 + BYTE_FUEL)
}

/// The address of the copy's header, for a block that has been copied from below `old`.
#[inline(always)]
fn copy_of(memory: Memory, block: u32, old: u32) -> u32 {
    old + (memory.load(block - 4) >> 8) - (COPIED >> 8)
}

#[inline(always)]
fn is_copied(memory: Memory, block: u32) -> bool {
    memory.load(block - 4) & COPIED_MASK == COPIED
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
        self.visit_roots(frame, Self::promote_field);
        while self.runtime.pacer.pending != 0 {
            let original = self.runtime.pacer.pending;
            self.runtime.pacer.pending = memory.load(original);
            self.visit_block(copy_of(memory, original, old), Self::promote_field);
        }
        self.runtime
            .follow_exception(|block| match (young..old).contains(&(block - 4)) {
                true => is_copied(memory, block).then(|| copy_of(memory, block, old) + 4),
                false => Some(block),
            });
    }

    /// Has the word at `address` lead to the copy if it points to a young block, and marks an old one.
    /// Does the same for the fields of all the plain blocks that it copies.
    #[inline(never)]
    fn promote_field(&mut self, mut address: u32) {
        let (memory, old) = (self.runtime.memory, self.runtime.old);
        // The fields down to the header at `block` come next, and then those of the `pending` blocks.
        let (mut block, mut pending) = (address - 4, 0);
        loop {
            let value = memory.load(address);
            if value & 1 != 0 {
            } else if value.wrapping_sub(4) >= old {
                if self.top != 0 {
                    self.mark(value);
                    self.spend(56);
                }
            } else if value > self.runtime.heap_pointer() {
                if !is_copied(memory, value) {
                    self.copy(value, &mut pending);
                }
                memory.store(address, copy_of(memory, value, old) + 4);
            }
            address -= 4;
            if address == block {
                if pending == 0 {
                    return;
                }
                block = copy_of(memory, pending, old);
                pending = memory.load(pending);
                address = block + Header(memory.load(block)).bytes();
            }
        }
    }

    /// A plain block joins the chain of `pending` ones, and any other with values the pacer's chain.
    #[inline(always)]
    fn copy(&mut self, block: u32, pending: &mut u32) {
        let memory = self.runtime.memory;
        let header = Header(memory.load(block - 4));
        let bytes = 4 + 4 * header.words();
        let copy = self.runtime.place_old(bytes);
        memory.copy_words(opaque(block - 4), copy, opaque(bytes));
        memory.store(block - 4, (copy - self.runtime.old) << 8 | COPIED);
        self.runtime.pacer.survivors += bytes;
        self.spend(BLOCK_FUEL + BYTE_FUEL * bytes);
        if bytes == 4 {
        } else if header.tag() < tag::SEGMENT {
            memory.store(block, core::mem::replace(pending, block));
        } else if may_hold_values(header) {
            self.spend(80);
            memory.store(
                block,
                core::mem::replace(&mut self.runtime.pacer.pending, block),
            );
        }
        if self.top != 0 {
            self.bitmap.fill(copy, copy + bytes);
        }
    }
}
