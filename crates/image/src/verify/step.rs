//! The rules for one instruction.

use super::state::{Flow, RAW, State, Uses, VALUE};
use super::{Checked, Verifier, require, targets};
use crate::Opcode::*;
use crate::{Field, Form, Instruction, Repr};
use alloc::vec::Vec;

fn first(instruction: &Instruction, kind: Field) -> Option<usize> {
    instruction.each(kind).next().map(|number| number as usize)
}

impl Verifier<'_> {
    /// Checks one instruction, applies it to `state`, and passes that on to where it jumps.
    pub(super) fn step(
        &self,
        offset: u32,
        instruction: &Instruction,
        state: &mut State,
        flow: &mut Flow,
    ) -> Checked {
        let opcode = instruction.opcode;
        if let (Move2, &[(_, a), (_, to_a), (_, b), (_, to_b)]) =
            (opcode, instruction.operands.as_slice())
        {
            let mut moves = [(a, to_a), (b, to_b)].into_iter();
            return moves.try_for_each(|(from, to)| {
                state.write(to as usize, state.read(from as usize, VALUE | RAW)?)
            });
        }
        let mut read = Vec::new();
        for &(field, slot) in &instruction.operands {
            match field {
                Field::Slot => read.push(state.read(slot as usize, VALUE | RAW)?),
                Field::Pair => {
                    (0..2).try_for_each(|half| state.read(slot as usize + half, RAW).map(drop))?
                }
                _ => {}
            }
        }
        let result = check_kinds(instruction, state, &read)?;
        self.check_callee(offset, instruction, state, &read)?;
        self.apply_mask(instruction, state, &read)?;

        // Any instruction may raise. It has not written its result by then.
        if !state.traps.is_empty() {
            flow.raise(state)?;
        }
        match opcode {
            PushTrap => {
                let slot = first(instruction, Field::PairResult).unwrap_or(0);
                (slot..slot + 2).try_for_each(|slot| state.write(slot, RAW))?;
                let handler = targets(offset, instruction).next().unwrap_or(0);
                flow.exceptions
                    .insert(handler, first(instruction, Field::Result).unwrap_or(0));
                state.traps.push((slot, handler));
                return Ok(());
            }
            PopTrap => require(
                state.traps.pop().map(|trap| trap.0) == first(instruction, Field::Pair),
                "traps do not nest",
            )?,
            TailCall0 | TailCall1 | TailCall2 | TailCall3 | TailCall4 | TailCall5 | TailApply1
            | TailApply2 | TailApply3 | ApplyInPlace => {
                require(state.traps.is_empty(), "a trap outlives its frame")?;
                require(read.len() <= self.frame_slots, "a call overruns the frame")?;
            }
            _ => {}
        }
        for slot in instruction.each(Field::Result) {
            state.write(slot as usize, result)?;
        }
        if let Some(slot) = first(instruction, Field::PairResult) {
            (slot..slot + 2).try_for_each(|slot| state.write(slot, RAW))?;
        }
        targets(offset, instruction).try_for_each(|target| flow.reach(target, state))
    }

    /// Checks that a primitive or a function exists, and gets the arguments that it takes.
    fn check_callee(
        &self,
        offset: u32,
        instruction: &Instruction,
        state: &State,
        read: &[Uses],
    ) -> Checked {
        let opcode = instruction.opcode;
        if let Some(index) = first(instruction, Field::Index).filter(|_| opcode != Native) {
            let words = self
                .image
                .primitive_words
                .get(index)
                .map(|&words| usize::from(words));
            require(
                words == Some(read.len()),
                "a primitive is unknown or has other arguments",
            )?;
        }
        if let Some(distance) = instruction.each(Field::Function).next() {
            let callee = offset.wrapping_add_signed(distance);
            require(self.is_function(callee), "a call leads to no function")?;
            let passed = if opcode == TailCall0 {
                &state.slots
            } else {
                read
            };
            let fits = |&slot: &usize| passed.get(slot).is_some_and(|uses| uses & VALUE != 0);
            require(
                self.argument_mask(callee)?.iter().all(fits),
                "an argument is not a value",
            )?;
        }
        Ok(())
    }

    /// Leaves in `state` what survives a collection or a call at this instruction.
    fn apply_mask(&self, instruction: &Instruction, state: &mut State, read: &[Uses]) -> Checked {
        if let Some(bits) = first(instruction, Field::Mask) {
            let live = self.mask(bits as u16)?;
            state.collect(&live)?;
            match first(instruction, Field::Frame) {
                Some(frame) => {
                    require(
                        frame > 0 && frame + read.len() <= self.frame_slots,
                        "a call overruns the frame",
                    )?;
                    let below = live
                        .iter()
                        .copied()
                        .chain(state.traps.iter().map(|trap| trap.0 + 1))
                        .all(|slot| slot < frame - 1);
                    require(below, "a call overwrites a live slot")?;
                    state.slots[frame - 1..].fill(0);
                }
                // The instruction runs again after a collection.
                None => instruction
                    .each(Field::Slot)
                    .try_for_each(|slot| state.read(slot as usize, VALUE | RAW).map(drop))?,
            }
        }
        Ok(())
    }
}

/// Checks that the slots which are read hold the right kinds, and tells what the result is.
fn check_kinds(instruction: &Instruction, state: &State, read: &[Uses]) -> Checked<Uses> {
    let opcode = instruction.opcode;
    let mut result = VALUE;
    match (opcode.computes(), opcode) {
        (Some((form, tree)), _) => {
            if state.check_tree(instruction, tree, Repr::Value)? != Repr::Value {
                result = RAW;
            }
            require(
                form != Form::Return || state.traps.is_empty(),
                "a trap outlives its frame",
            )?;
        }
        (_, Move | MoveJump) => result = read[0],
        (_, ConstByte | ConstHalf | ConstWord | Primitive) => result = VALUE | RAW,
        (_, Perform | Reperform | Resume | LeaveFiber | ApplyInPlace) => {
            let count = match opcode {
                Perform => 1,
                Reperform => 2,
                Resume => 3,
                _ => first(instruction, Field::Unsigned).unwrap_or(0) + 1,
            };
            (0..count).try_for_each(|slot| state.read(slot, VALUE).map(drop))?;
        }
        _ if first(instruction, Field::Function)
            .or(first(instruction, Field::Index))
            .is_some() => {}
        _ => require(
            read.iter().all(|uses| uses & VALUE != 0),
            "a value is expected",
        )?,
    }
    Ok(result)
}
