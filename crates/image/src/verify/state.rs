//! What the verifier knows of a frame at one point, and how that flows through a function.

use super::{Checked, require};
use crate::{Field, Instruction, Repr, Tree};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

/// What a slot may be read as: a set of these bits. A constant can be both.
pub(super) type Uses = u8;
pub(super) const VALUE: Uses = 1;
pub(super) const RAW: Uses = 2;

#[derive(Clone, PartialEq, Eq)]
pub(super) struct State {
    pub slots: Vec<Uses>,
    /// The slot and the handler of each trap in force.
    pub traps: Vec<(usize, u32)>,
}

/// The states at the joins of a function, which only ever lose uses.
pub(super) struct Flow {
    pub states: BTreeMap<u32, State>,
    pub changed: BTreeSet<u32>,
    /// The slot in which each handler gets its exception.
    pub exceptions: BTreeMap<u32, usize>,
}

impl Flow {
    pub fn reach(&mut self, offset: u32, state: &State) -> Checked {
        let Some(known) = self.states.get_mut(&offset) else {
            self.states.insert(offset, state.clone());
            self.changed.insert(offset);
            return Ok(());
        };
        require(known.traps == state.traps, "traps differ between paths")?;
        for (known, &uses) in known.slots.iter_mut().zip(&state.slots) {
            if *known & !uses != 0 {
                *known &= uses;
                self.changed.insert(offset);
            }
        }
        Ok(())
    }

    /// Passes `state` on to its innermost handler.
    pub fn raise(&mut self, state: &State) -> Checked {
        let mut caught = state.clone();
        let Some((_, handler)) = caught.traps.pop() else {
            return Ok(());
        };
        caught.write(self.exceptions[&handler], VALUE)?;
        self.reach(handler, &caught)
    }
}

impl State {
    pub fn read(&self, slot: usize, wanted: Uses) -> Checked<Uses> {
        let uses = *self
            .slots
            .get(slot)
            .ok_or("a slot lies outside the frame")?;
        require(
            uses & wanted != 0,
            "a slot is unset, stale or of the wrong kind",
        )?;
        Ok(uses)
    }

    pub fn write(&mut self, slot: usize, uses: Uses) -> Checked {
        require(
            self.traps
                .iter()
                .all(|trap| slot != trap.0 && slot != trap.0 + 1),
            "a trap is overwritten",
        )?;
        *self
            .slots
            .get_mut(slot)
            .ok_or("a slot lies outside the frame")? = uses;
        Ok(())
    }

    /// What a collection under this mask leaves.
    pub fn collect(&mut self, live: &[usize]) -> Checked {
        live.iter()
            .try_for_each(|&slot| self.read(slot, VALUE).map(drop))?;
        self.slots.iter_mut().for_each(|uses| *uses &= RAW);
        live.iter().for_each(|&slot| self.slots[slot] = VALUE);
        Ok(())
    }

    /// Checks the slots under a tree that should give `wanted`, and tells what it gives.
    pub fn check_tree(&self, instruction: &Instruction, tree: Tree, wanted: Repr) -> Checked<Repr> {
        match tree {
            Tree::Input(input) => {
                if let (Field::Slot, slot) = instruction.operands[usize::from(input)] {
                    self.read(
                        slot as usize,
                        if wanted == Repr::Value { VALUE } else { RAW },
                    )?;
                }
                Ok(wanted)
            }
            Tree::Apply(operation, operands) => {
                for (&operand, &repr) in operands.iter().zip(operation.operands()) {
                    self.check_tree(instruction, operand, repr)?;
                }
                Ok(operation.result())
            }
        }
    }
}
