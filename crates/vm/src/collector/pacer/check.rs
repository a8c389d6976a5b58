//! Tests the pacer on the host: pauses of every kind and length, with its invariants checked.

use super::super::{Collection, Frame};
use crate::{Runtime, Value};

#[derive(Default)]
pub(super) struct Stress {
    /// The fuel for the next pause, if the run is under stress.
    pub fuel: Option<super::Fuel>,
    random: u32,
}

impl Runtime {
    /// [`Self::pace`] with very little fuel, a cycle that never rests, and now and then no reserve.
    pub(in crate::collector) fn pace_under_stress(
        &mut self,
        frame: Frame,
        bytes: u32,
        full: bool,
    ) -> bool {
        let stress = &mut self.pacer.stress;
        stress.random = stress
            .random
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        let random = stress.random >> 8;
        stress.fuel =
            Some(64 + (random % 997) as super::Fuel * if random.is_multiple_of(3) { 8 } else { 1 });
        if random.is_multiple_of(5) {
            self.retire_reserve_for_good();
        }
        if !random.is_multiple_of(64) {
            self.live = self.live.max(self.full_credit.saturating_add(1));
        }
        self.low_water = u32::MAX;
        self.pace(frame, bytes, full || random.is_multiple_of(1021))
    }

    /// Whether a block is dead, and waits for the sweep. That may have freed what it points to.
    pub(in crate::collector) fn awaits_sweep(&self, block: Value) -> bool {
        let (header, is_sweeping) = (block.0 - 4, self.is_cycling() && !self.is_marking());
        is_sweeping && header >= self.pacer.marker.finger && !self.marks().get(header)
    }

    /// Cuts the reserve down to a word, which takes no block.
    fn retire_reserve_for_good(&mut self) {
        let (start, end) = (self.old, self.old + self.pacer.reserve);
        if end - start > 4 {
            self.marks().clear_exactly(start, end);
            self.label_hole(start, start + 4);
            self.add_hole(start + 4, end);
            self.pacer.reserve = 4;
        }
    }

    /// Under stress, overwrites what the sweep frees.
    pub(super) fn poison(&self, start: u32, end: u32) {
        if self.pacer.stress.fuel.is_some() {
            (start..end)
                .step_by(4)
                .for_each(|at| self.store(at, 0xdead_beec));
        }
    }
}

impl Collection<'_> {
    /// Under stress, checks that no root and no marked block points to an unmarked one.
    pub(super) fn check_marks(&mut self, frame: Frame) {
        if self.runtime.pacer.stress.fuel.is_none() {
            return;
        }
        let check = |collection: &mut Collection, address: u32| {
            let value = Value(collection.runtime.load(address));
            let young = collection.runtime.stack_base + 4..=collection.runtime.old;
            assert!(
                value.is_int() || !young.contains(&value.0),
                "a young block was left behind"
            );
            assert!(collection.is_live(value), "marking has missed a block");
        };
        self.runtime.remove_watermark();
        self.visit_roots(frame, check);
        let (runtime, marks) = (&self.runtime, self.bitmap);
        let statics = runtime.blocks(runtime.first_static(), runtime.pacer.roots);
        let old = runtime.blocks(runtime.old, runtime.heap_end);
        for (block, _) in statics {
            self.visit_block(block.0 - 4, check);
        }
        for (block, _) in old.filter(|(block, _)| marks.get(block.0 - 4)) {
            let end = self.visit_block(block.0 - 4, check);
            assert!(
                marks.next_clear(block.0 - 4, end) >= end,
                "a block is marked in part"
            );
        }
    }
}
