//! The free space among the old blocks, in lists by size.
//!
//! A hole is an abstract block, so the heap can still be walked. Its first field leads to the next hole
//! of its list. A block goes to a hole of its own size, or else is cut from the smallest that will do, so
//! large holes are kept for large blocks. The rest of that hole stays *open* for the next small blocks.

use super::HOLES;
use crate::memory::opaque;
use crate::{Header, Runtime, tag};

const LISTS: u32 = 31;
/// The first hole of each list.
pub(super) const TABLE_BYTES: u32 = 4 * LISTS;

/// Each smaller size has a list of its own.
const EXACT: u32 = 64;

#[derive(Default)]
pub(super) struct Holes {
    /// A bit for each list that may have a hole.
    lists: u32,
    /// What the holes in the lists take.
    pub bytes: u32,
    /// The open hole, which is in no list and has no header.
    open: u32,
    open_end: u32,
}

/// The list for holes of so many `bytes`. From [`EXACT`] on, each doubling has two.
#[inline(always)]
fn list(bytes: u32) -> u32 {
    let words = bytes / 4;
    if bytes < EXACT {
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

    #[inline(never)]
    pub(super) fn clear_holes(&mut self) {
        (self.pacer.holes.lists, self.pacer.holes.bytes) = (0, 0);
        let mut list = LISTS;
        while list != 0 {
            list = opaque(list) - 1;
            self.store(self.head(list), 0);
        }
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
            self.store(start + 4, self.load(self.head(list)));
            self.store(self.head(list), start);
            self.pacer.holes.lists |= 1 << list;
            self.pacer.holes.bytes += bytes;
        }
    }

    /// The address for a block of `bytes`. The reserve must have as many, in case no hole does.
    /// [`Self::close_hole`] follows the last of a pause.
    #[inline(always)]
    pub(super) fn place_old(&mut self, bytes: u32) -> u32 {
        if bytes < EXACT {
            let head = self.head(0) + bytes;
            let start = self.load(head);
            if start != 0 {
                self.store(head, self.load(start + 4));
                self.pacer.holes.bytes -= bytes;
                return start;
            }
        }
        let start = self.pacer.holes.open;
        if start + bytes > self.pacer.holes.open_end {
            return self.search_holes(bytes);
        }
        self.pacer.holes.open = start + bytes;
        start
    }

    #[cold]
    #[inline(never)]
    fn search_holes(&mut self, bytes: u32) -> u32 {
        self.pacer.copying += 48;
        let mut list = list(bytes);
        // The first hole of the block's own list may be too small. Those of all later lists are large enough.
        while self.pacer.holes.lists >> list != 0 {
            list += (self.pacer.holes.lists >> list).trailing_zeros();
            let start = self.load(self.head(list));
            if start == 0 {
                self.pacer.holes.lists ^= 1 << list;
            } else if let [header, next] = self.load_words(start)
                && let end = start + 4 + Header(header).bytes()
                && start + bytes <= end
            {
                self.store(self.head(list), next);
                self.pacer.holes.bytes -= end - start;
                self.pacer.copying += 104;
                self.close_hole();
                (self.pacer.holes.open, self.pacer.holes.open_end) = (start + bytes, end);
                if bytes >= EXACT {
                    self.close_hole();
                }
                return start;
            }
            list += 1;
        }
        self.pacer.reserve -= bytes;
        self.old + self.pacer.reserve
    }

    /// Puts what is left of the open hole in its list.
    #[inline(always)]
    pub(super) fn close_hole(&mut self) {
        let Holes { open, open_end, .. } = self.pacer.holes;
        if open != open_end {
            self.pacer.holes.open = open_end;
            self.add_hole(open, open_end);
        }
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
