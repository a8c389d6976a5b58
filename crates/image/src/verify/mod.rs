//! The verifier, which checks an image's code. The interpreter checks nothing as it runs, and relies
//! on these guarantees:
//!
//! - every instruction is whole and known, and every branch and direct call leads to the start of one;
//! - every slot lies within [`Preamble::frame_bytes`], and is set before it is read;
//! - within a function, unboxed numbers and values are never taken for each other;
//! - a mask names only slots that hold values, and no value outside it is read afterwards;
//! - a call leaves the slots of its caller's mask and traps alone, and traps nest.
//!
//! It does not look at the data, nor at what a value is. That a constant is the address of a block,
//! that a closure holds the address of a function, that a block has the fields which are read and
//! lies in RAM if they are written, and that a primitive gets what its row asks for, all follow only
//! from the program's typing and the compiler's being right. So no image of unknown origin is safe.

mod state;
mod step;

use crate::layout::{Preamble, function, mask};
use crate::{Field, Image, Instruction};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec;
use alloc::vec::Vec;
use core::mem::offset_of;
use core::ops::Range;
use state::{Flow, RAW, State, VALUE};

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

struct Verifier<'image> {
    image: &'image Image,
    frame_slots: usize,
    masks: usize,
}

/// An image that has passed [`verify`], and cannot be changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verified(Image);

impl Verified {
    pub fn new(image: Image) -> Result<Self, Violation> {
        verify(&image).map(|()| Self(image))
    }
}

impl core::ops::Deref for Verified {
    type Target = Image;

    fn deref(&self) -> &Image {
        &self.0
    }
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
}

fn targets(offset: u32, instruction: &Instruction) -> impl Iterator<Item = u32> {
    let distances = instruction
        .each(Field::Target)
        .chain(instruction.each(Field::FarTarget));
    distances.map(move |distance| offset.wrapping_add_signed(distance))
}
