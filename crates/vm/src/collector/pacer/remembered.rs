//! The write barrier, and the fields that may point to young blocks.
//!
//! Those are the set bits of the plain collector's bitmap. A search of all of it would take much of a
//! pause, so their addresses are also in a list, unless they are too many.
//!
//! The bitmap covers the statics too. Only the last of those, which the program stores to without
//! the barrier, are scanned in every pause.

use super::super::Collection;
use super::{LIST, Pacer};
use crate::Runtime;

/// The fuel for each remembered field.
const FIELD_FUEL: u32 = 112;

impl Runtime {
    #[inline(always)]
    pub(super) fn first_static(&self) -> u32 {
        self.stack_base - self.preamble().statics_bytes
    }

    #[inline(always)]
    pub(in crate::collector) fn first_static_root(&self) -> u32 {
        self.pacer.roots
    }

    /// Whether the collector must hear of a store to this `address`.
    #[inline(always)]
    pub(crate) fn is_watched(&self, address: u32) -> bool {
        // One comparison, for all that lies before the roots or after the nursery.
        address.wrapping_sub(self.pacer.roots) >= self.old.wrapping_sub(self.pacer.roots)
    }

    /// The highest pointer of which it must hear. While the cycle marks, old blocks matter too.
    #[inline(always)]
    pub(crate) fn watched(&self) -> u32 {
        self.old.max(self.pacer.marker.top)
    }

    /// The [watched](Self::is_watched) field at `address` has been set to `value`.
    #[inline(always)]
    pub(crate) fn note_store(&mut self, address: u32, value: u32) {
        if !self.bits().get(address) {
            self.note_first_store(address, value);
        }
    }

    /// The next pause would not look at this field of its own accord.
    #[inline(never)]
    fn note_first_store(&mut self, address: u32, value: u32) {
        if value > self.old {
            // The field may have been scanned already, and the value's other owners may drop it.
            self.pacer.marker.mark(value);
        } else if value > self.stack_base {
            self.bits().set(address);
            let taken = self.pacer.remembered;
            self.pacer.remembered = taken.wrapping_add(4);
            if taken < self.pacer.list_bytes {
                self.store(self.pacer.tables + LIST + taken, address);
            }
        }
    }

    /// The old block `value` has been stored in many fields, without the write barrier.
    #[inline(always)]
    pub(crate) fn note_stores(&mut self, value: u32) {
        if value > self.old {
            self.pacer.marker.mark(value);
        }
    }

    #[inline(always)]
    pub(super) fn remembered_fuel(&self) -> u32 {
        let Pacer {
            remembered,
            list_bytes,
            ..
        } = self.pacer;
        // Without the list, the whole bitmap is searched.
        FIELD_FUEL / 4 * remembered
            + if remembered > list_bytes {
                12 * list_bytes
            } else {
                0
            }
    }

    #[inline(never)]
    pub(super) fn forget_remembered(&mut self) {
        let (bits, list) = (self.bits(), self.pacer.tables + LIST);
        let mut bytes = core::mem::take(&mut self.pacer.remembered);
        if bytes > self.pacer.list_bytes {
            return bits.clear(self.first_static(), self.heap_end);
        }
        while bytes != 0 {
            bytes = crate::memory::opaque(bytes) - 4;
            self.store(bits.cell(self.load(list + bytes)), 0);
        }
    }
}

impl Collection<'_> {
    #[inline(always)]
    pub(in crate::collector) fn visit_remembered(&mut self, visit: fn(&mut Self, u32)) {
        let runtime = &self.runtime;
        let (list, mut bytes) = (runtime.pacer.tables + LIST, runtime.pacer.remembered);
        if bytes > runtime.pacer.list_bytes || !runtime.is_paced() {
            let (mut start, mut end) = (runtime.first_static(), runtime.pacer.roots);
            loop {
                if start != end {
                    self.visit_set_bits(start, end, visit);
                }
                if end == self.runtime.heap_end {
                    return;
                }
                (start, end) = (self.runtime.old, self.runtime.heap_end);
            }
        }
        while bytes != 0 {
            bytes -= 4;
            visit(self, self.runtime.load(list + bytes));
        }
    }
}
