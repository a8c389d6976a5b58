//! The verifier. The interpreter checks nothing as it runs, and relies on these guarantees:
//!
//! - every instruction is whole and known, and control reaches only the start of one, within
//!   its function or by a call;
//! - every slot lies within [`Preamble::frame_bytes`], and is set before it is read;
//! - unboxed numbers and values are never taken for each other;
//! - a mask names only slots that hold values, and no value outside it is read afterwards;
//! - a call leaves the slots of its caller's mask and traps alone, and traps nest.
//!
//! That a value has the fields which the program reads is for OCaml's type checker to prove.

use crate::layout::{Preamble, function, mask};
use crate::{Field, Form, Image, Instruction, Opcode, Repr, Tree};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::Range;

/// A rule that an image breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset} of the image, {rule}")]
pub struct Violation {
    pub offset: u32,
    pub rule: &'static str,
}

type Checked<T = ()> = Result<T, &'static str>;

fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

/// What a slot may be read as: a set of these bits. A constant can be both.
type Uses = u8;
const VALUE: Uses = 1;
const RAW: Uses = 2;

#[derive(Clone, PartialEq, Eq)]
struct State {
    slots: Vec<Uses>,
    /// The slot and the handler of each trap in force.
    traps: Vec<(usize, u32)>,
}

struct Verifier<'image> {
    image: &'image Image,
    frame_slots: usize,
    masks: usize,
}

/// Checks an image against the guarantees above.
pub fn verify(image: &Image) -> Result<(), Violation> {
    let verifier = Verifier::new(image).map_err(|rule| Violation { offset: 0, rule })?;
    image
        .functions
        .iter()
        .try_for_each(|function| verifier.function(function))
}

impl<'image> Verifier<'image> {
    fn new(image: &'image Image) -> Checked<Self> {
        let word = |offset| {
            image
                .word(offset)
                .map(|word| word as usize)
                .ok_or("the preamble is cut short")
        };
        word(size_of::<Preamble>() - 4)?;
        require(
            image.numbering.0.is_sorted(),
            "the opcodes are out of order",
        )?;
        let stubs = image.bytes.get(word(offset_of!(Preamble, stubs))?..);
        require(
            stubs.is_some_and(|code| code.starts_with(&image.numbering.stubs())),
            "the stubs are wrong",
        )?;
        let statics_end =
            word(offset_of!(Preamble, statics))?.saturating_add(image.statics_bytes() as usize);
        require(
            statics_end <= image.bytes.len(),
            "the statics are cut short",
        )?;
        let relocated = image
            .relocations
            .iter()
            .all(|word| image.word(word.at as usize).is_some());
        require(relocated, "a relocation lies outside the image")?;
        let ordered = image
            .functions
            .is_sorted_by(|before, after| before.end <= after.start);
        require(ordered, "functions overlap")?;
        // The last word of a frame's margin is the collector's.
        let frame_slots = (word(offset_of!(Preamble, frame_bytes))? / 4).saturating_sub(1);
        require(frame_slots <= 1024, "the frame is too large")?;
        let verifier = Self {
            image,
            frame_slots,
            masks: word(offset_of!(Preamble, masks))?,
        };
        require(
            verifier.is_function(word(offset_of!(Preamble, entry))? as u32),
            "the entry is no function",
        )?;
        Ok(verifier)
    }

    fn is_function(&self, start: u32) -> bool {
        self.image
            .functions
            .binary_search_by_key(&start, |function| function.start)
            .is_ok()
    }

    fn half(&self, offset: usize) -> Checked<u16> {
        let bytes = self.image.bytes.get(offset..).and_then(<[u8]>::first_chunk);
        bytes
            .map(|&bytes| u16::from_le_bytes(bytes))
            .ok_or("a mask lies outside the image")
    }

    /// The slots that a mask names.
    fn mask(&self, mut bits: u16) -> Checked<Vec<usize>> {
        let mut entry = self
            .masks
            .saturating_add(2 * usize::from(bits & !mask::MORE));
        if bits & mask::MORE != 0 {
            bits = self.half(entry)?;
        }
        let mut slots = Vec::new();
        for first in (0..self.frame_slots).step_by(mask::SLOTS) {
            slots.extend(
                (0..mask::SLOTS)
                    .filter(|bit| bits >> bit & 1 == 1)
                    .map(|bit| first + bit),
            );
            if bits & mask::MORE == 0 {
                require(
                    slots.last().is_none_or(|&last| last < self.frame_slots),
                    "a mask is too wide",
                )?;
                return Ok(slots);
            }
            entry += 2;
            bits = self.half(entry)?;
        }
        Err("a mask is too wide")
    }

    /// The slots that hold values when the function at `start` is entered.
    fn argument_mask(&self, start: u32) -> Checked<Vec<usize>> {
        let header = (start as usize)
            .checked_sub(function::MASK)
            .ok_or("a function has no header")?;
        self.mask(self.half(header)?)
    }

    fn function(&self, range: &Range<u32>) -> Result<(), Violation> {
        let at = |offset| move |rule| Violation { offset, rule };
        let code = self
            .image
            .bytes
            .get(..range.end as usize)
            .ok_or("a function is cut short")
            .map_err(at(range.start))?;
        let mut instructions = BTreeMap::new();
        let mut joins = BTreeSet::new();
        let mut offset = range.start;
        while offset < range.end {
            let instruction = self.image.numbering.decode(&code[offset as usize..]);
            let instruction = instruction
                .ok_or("an instruction is unknown or cut short")
                .map_err(at(offset))?;
            joins.extend(targets(offset, &instruction));
            let length = instruction.bytes() as u32;
            instructions.insert(offset, instruction);
            offset += length;
        }

        let mut entry = State {
            slots: vec![RAW; self.frame_slots],
            traps: Vec::new(),
        };
        for slot in self.argument_mask(range.start).map_err(at(range.start))? {
            entry.slots[slot] = VALUE;
        }
        let mut flow = Flow {
            states: BTreeMap::from([(range.start, entry)]),
            changed: BTreeSet::from([range.start]),
            exceptions: BTreeMap::new(),
        };
        while let Some(mut offset) = flow.changed.pop_first() {
            let mut state = flow.states[&offset].clone();
            loop {
                let instruction = instructions
                    .get(&offset)
                    .ok_or("control leaves the instructions")
                    .map_err(at(offset))?;
                self.step(offset, instruction, &mut state, &mut flow)
                    .map_err(at(offset))?;
                offset += instruction.bytes() as u32;
                if !instruction.opcode.falls_through() {
                    break;
                }
                if joins.contains(&offset) {
                    flow.reach(offset, &state).map_err(at(offset))?;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Checks one instruction, applies it to `state`, and passes that on to where it jumps.
    fn step(
        &self,
        offset: u32,
        instruction: &Instruction,
        state: &mut State,
        flow: &mut Flow,
    ) -> Checked {
        use Opcode::*;
        let opcode = instruction.opcode;
        let first = |kind| instruction.each(kind).next().map(|number| number as usize);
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
        let all_values = |read: &[Uses]| {
            require(
                read.iter().all(|uses| uses & VALUE != 0),
                "a value is expected",
            )
        };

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
                    _ => first(Field::Unsigned).unwrap_or(0) + 1,
                };
                (0..count).try_for_each(|slot| state.read(slot, VALUE).map(drop))?;
            }
            _ if first(Field::Function).or(first(Field::Index)).is_some() => {}
            _ => all_values(&read)?,
        }

        if let Some(index) = first(Field::Index).filter(|_| opcode != Native) {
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
                &read
            };
            let fits = |&slot: &usize| passed.get(slot).is_some_and(|uses| uses & VALUE != 0);
            require(
                self.argument_mask(callee)?.iter().all(fits),
                "an argument is not a value",
            )?;
        }
        if let Some(bits) = first(Field::Mask) {
            let live = self.mask(bits as u16)?;
            state.collect(&live)?;
            match first(Field::Frame) {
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

        // Any instruction may raise. It has not written its result by then.
        if !state.traps.is_empty() {
            flow.raise(state)?;
        }
        match opcode {
            PushTrap => {
                let slot = first(Field::PairResult).unwrap_or(0);
                (slot..slot + 2).try_for_each(|slot| state.write(slot, RAW))?;
                let handler = targets(offset, instruction).next().unwrap_or(0);
                flow.exceptions
                    .insert(handler, first(Field::Result).unwrap_or(0));
                state.traps.push((slot, handler));
                return Ok(());
            }
            PopTrap => require(
                state.traps.pop().map(|trap| trap.0) == first(Field::Pair),
                "traps do not nest",
            )?,
            TailCall0 | TailCall1 | TailCall2 | TailCall3 | TailCall4 | TailCall5 | TailApply1
            | TailApply2 | TailApply3 | ApplyInPlace => {
                require(state.traps.is_empty(), "a trap outlives its frame")?;
                require(read.len() <= self.frame_slots, "a call overruns the frame")?;
            }
            _ => {}
        }
        if let Some(slot) = first(Field::Result) {
            state.write(slot, result)?;
        }
        if let Some(slot) = first(Field::PairResult) {
            (slot..slot + 2).try_for_each(|slot| state.write(slot, RAW))?;
        }
        targets(offset, instruction).try_for_each(|target| flow.reach(target, state))
    }
}

fn targets(offset: u32, instruction: &Instruction) -> impl Iterator<Item = u32> {
    let distances = instruction
        .each(Field::Target)
        .chain(instruction.each(Field::FarTarget));
    distances.map(move |distance| offset.wrapping_add_signed(distance))
}

/// The states at the joins of a function, which only ever lose uses.
struct Flow {
    states: BTreeMap<u32, State>,
    changed: BTreeSet<u32>,
    /// The slot in which each handler gets its exception.
    exceptions: BTreeMap<u32, usize>,
}

impl Flow {
    fn reach(&mut self, offset: u32, state: &State) -> Checked {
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
    fn raise(&mut self, state: &State) -> Checked {
        let mut caught = state.clone();
        let Some((_, handler)) = caught.traps.pop() else {
            return Ok(());
        };
        caught.write(self.exceptions[&handler], VALUE)?;
        self.reach(handler, &caught)
    }
}

impl State {
    fn read(&self, slot: usize, wanted: Uses) -> Checked<Uses> {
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

    fn write(&mut self, slot: usize, uses: Uses) -> Checked {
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
    fn collect(&mut self, live: &[usize]) -> Checked {
        live.iter()
            .try_for_each(|&slot| self.read(slot, VALUE).map(drop))?;
        self.slots.iter_mut().for_each(|uses| *uses &= RAW);
        live.iter().for_each(|&slot| self.slots[slot] = VALUE);
        Ok(())
    }

    /// Checks the slots under a tree that should give `wanted`, and tells what it gives.
    fn check_tree(&self, instruction: &Instruction, tree: Tree, wanted: Repr) -> Checked<Repr> {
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
