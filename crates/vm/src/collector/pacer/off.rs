//! The pacer of a VM without the feature `short-pauses`: no state, and hooks that cost nothing.

use super::{Collection, Marker};
use crate::interpreter::Registers;
use crate::{Memory, Result, Runtime};
use core::ops::Range;

pub(crate) struct Pacer {}

impl Pacer {
    #[inline(always)]
    pub(crate) fn new(_memory: Memory) -> Self {
        Self {}
    }
}

#[derive(Clone, Copy)]
pub(super) struct Budget {}

impl Budget {
    #[inline(always)]
    pub(super) fn new(_stack_start: u32) -> Self {
        Self {}
    }
}

#[inline(always)]
pub(crate) fn table_bytes(_arena: u32, _statics: u32) -> u32 {
    0
}

impl Runtime {
    #[inline(always)]
    pub(crate) fn start_pacing(&mut self, _arena: u32, _table_bytes: u32) {}

    #[inline(always)]
    pub(crate) fn stop_pacing(&mut self) {}

    #[inline(always)]
    pub(crate) fn is_paced(&self) -> bool {
        false
    }

    #[inline(always)]
    pub(crate) fn vacant_bytes(&self) -> u32 {
        0
    }

    #[inline(always)]
    pub(crate) fn long_pauses(&self) -> u32 {
        self.statistics.full_collections
    }

    #[inline(always)]
    pub fn collect_before_sleeping(&mut self, _may_return: bool) -> Result<bool> {
        Ok(false)
    }

    #[inline(always)]
    pub(crate) fn uncover_gap(&mut self) -> bool {
        false
    }

    #[inline(always)]
    pub(crate) fn cover_gap(&mut self) {}

    #[inline(always)]
    pub(crate) fn watched(&self) -> u32 {
        self.old
    }

    #[inline(always)]
    pub(crate) fn note_store(&mut self, address: u32, _value: u32) {
        self.bits().set(address);
    }

    #[inline(always)]
    pub(crate) fn note_stores(&mut self, _value: u32) {}

    #[inline(always)]
    pub(crate) fn is_watched(&self, address: u32) -> bool {
        address >= self.old
    }

    #[inline(always)]
    pub(super) fn first_static_root(&self) -> u32 {
        self.stack_base - self.preamble().statics_bytes
    }

    #[inline(always)]
    pub(super) fn mark_stack(&self) -> Range<u32> {
        self.heap_end..self.bits().cell(self.stack_base)
    }

    #[inline(always)]
    pub(super) fn lowest_changed_frame(&self) -> u32 {
        self.stack_base
    }

    #[cfg(feature = "monitor")]
    #[inline(always)]
    pub(crate) fn link(&self, base: u32) -> u32 {
        self.load(base - 4)
    }

    /// Always `None`. If LLVM knew that, it might lay out the interpreter's loop badly.
    #[inline(always)]
    pub fn past_watermark(&mut self, registers: Registers) -> Option<Registers> {
        (crate::memory::opaque(0) != 0).then_some(registers)
    }

    #[inline(always)]
    pub(crate) fn is_below_watermark(&self, _address: u32) -> bool {
        false
    }

    #[inline(always)]
    pub(crate) fn note_unwinding(&mut self, _base: u32) {}

    #[inline(always)]
    pub(crate) fn note_capture(&mut self, _base: u32) {}
}

impl Marker {
    #[inline(always)]
    pub(super) fn is_spent(&self) -> bool {
        let Budget {} = self.budget;
        false
    }

    #[inline(always)]
    pub(super) fn is_too_long(&self, _bytes: u32) -> bool {
        false
    }

    #[inline(always)]
    pub(super) fn spend_on_search(&mut self, _end: u32) {}

    #[inline(always)]
    pub(super) fn spend_on_run(&mut self, _bytes: u32) {}

    #[inline(always)]
    pub(super) fn spend_on_block(&mut self) {}

    #[inline(always)]
    pub(super) fn scan_postponed(&mut self) {}

    #[inline(always)]
    pub(super) fn resume_large_block(&mut self, _entry: u32) -> bool {
        false
    }
}

impl Collection<'_> {
    #[inline(always)]
    pub(super) fn take_fuel(&mut self) {}

    #[inline(always)]
    pub(super) fn stack_start(&self) -> u32 {
        self.runtime.heap_end
    }

    #[inline(always)]
    pub(super) fn scan_lone_block(&mut self, start: u32) -> u32 {
        self.visit_block(start, Self::mark_field)
    }

    #[inline(always)]
    pub(super) fn visit_remembered(&mut self, visit: fn(&mut Self, u32)) {
        self.visit_set_bits(self.top, self.runtime.heap_end, visit);
    }

    #[inline(always)]
    pub(super) fn leaves_blocks(&mut self, _survivors: u32) -> bool {
        false
    }

    #[inline(always)]
    pub(super) fn clear_marks(&mut self) {
        self.bitmap.clear(self.low, self.runtime.heap_end);
    }
}
