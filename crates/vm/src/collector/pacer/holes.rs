//! The free space among the old blocks, in lists by size.
//!
//! A hole is an abstract block, so the heap can still be walked. Its first field leads to the next hole
//! of its list. A block is cut from the end of the smallest hole that will do, so large holes are kept for
//! large blocks.

use super::HOLES;
use crate::{Header, Runtime, tag};

const LISTS: u32 = 31;
/// The first hole of each list.
pub(super) const TABLE_BYTES: u32 = 4 * LISTS;

#[derive(Default)]
pub(super) struct Holes {
    /// A bit for each list that has a hole.
    lists: u32,
    /// What the holes in the lists take.
    pub bytes: u32,
}

impl Holes {
    #[inline(always)]
    pub fn clear(&mut self) {
        (self.lists, self.bytes) = (0, 0);
    }
}

/// The list for holes of so many `bytes`. Each size below 16 words has its own, and from there each
/// doubling has two.
#[inline(always)]
fn list(bytes: u32) -> u32 {
    let words = bytes / 4;
    if words < 16 {
        return words;
    }
    let shift = 30 - words.leading_zeros();
    (2 * shift + 8 + (words >> shift)).min(LISTS - 1)
}

impl Runtime {
    /// The address of the word that leads to the first hole of a list.
    #[inline(always)]
    fn head(&self, list: u32) -> u32 {
        self.pacer.tables + HOLES + 4 * list
    }

    #[inline(always)]
    pub(super) fn label_hole(&self, start: u32, end: u32) {
        self.store(
            start,
            Header::new(tag::ABSTRACT, 0).0 + ((end - start - 4) << 8),
        );
    }

    /// Makes a hole of `start..end`, which may be empty.
    #[inline(never)]
    pub(super) fn add_hole(&mut self, start: u32, end: u32) {
        let bytes = end - start;
        if bytes != 0 {
            self.label_hole(start, end);
        }
        // A single word has no room for the link. It waits for a neighbour to die.
        if bytes > 4 {
            let list = list(bytes);
            let has_first = self.pacer.holes.lists >> list & 1;
            self.store(start + 4, self.load(self.head(list)) * has_first);
            self.store(self.head(list), start);
            self.pacer.holes.lists |= 1 << list;
            self.pacer.holes.bytes += bytes;
        }
    }

    /// The address for a block of `bytes`. The reserve must have as many, in case no hole does.
    #[inline(always)]
    pub(super) fn place_old(&mut self, bytes: u32) -> u32 {
        let mut list = list(bytes);
        // The first hole of the block's own list may be too small. Those of all later lists are large enough.
        while self.pacer.holes.lists >> list != 0 {
            list += (self.pacer.holes.lists >> list).trailing_zeros();
            let start = self.load(self.head(list));
            let [header, next] = self.load_words(start);
            let size = Header(header).bytes() + 4;
            if size >= bytes {
                let rest = size - bytes;
                // A size whose leading bits stay the same stays in its list.
                if (size ^ rest) < size / 16 {
                    self.pacer.holes.bytes -= bytes;
                    self.store(start, header - (bytes << 8));
                    return start + rest;
                }
                self.store(self.head(list), next);
                self.pacer.holes.lists ^= u32::from(next == 0) << list;
                self.pacer.holes.bytes -= size;
                if rest != 0 {
                    self.add_hole(start, start + rest);
                }
                return start + rest;
            }
            list += 1;
        }
        self.pacer.reserve -= bytes;
        self.old + self.pacer.reserve
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn larger_holes_are_never_in_earlier_lists() {
        let lists: [u32; 5000] = core::array::from_fn(|words| super::list(4 * words as u32));
        assert!(
            lists
                .windows(2)
                .all(|pair| matches!(pair[1] - pair[0], 0 | 1))
        );
        assert_eq!(
            [lists[15], lists[16], lists[24], lists[4999]],
            [15, 16, 17, 30]
        );
    }
}
