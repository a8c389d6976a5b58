//! What a native function keeps in the image: its *descriptors*.
//!
//! A descriptor is an instruction that is there to be read. The collector, exceptions, effects and
//! backtraces learn from it what they would from the interpreted call, trap or allocation. Between
//! them stand the ways in: `Native` instructions, at which the interpreter hands over to the chunk.

use crate::emit::{Argument, Assembled, Line, LineIndex};
use crate::ir::*;
use ocaml_riot_image::Field;
use ocaml_riot_vm::interpreter::native::CARRIED;

pub struct Descriptors {
    pub assembled: Assembled,
    /// The offset in bytes of each line.
    offsets: Vec<usize>,
}

fn number<Target>(number: usize) -> Argument<Target> {
    Argument::Number(number as i32)
}

fn mask(slots: &[usize]) -> Vec<u8> {
    let mut slots: Vec<_> = slots.iter().map(|&slot| slot as u8).collect();
    slots.sort();
    slots
}

/// The instruction that enters a chunk in `state`, after moving the frame up by `shift` slots.
pub fn way_in<Target: Copy>(shift: usize, state: usize, at: Place) -> Line<Target> {
    Line::new(Opcode::Native, [number(shift), number(state)], at)
}

/// A method that gives a string has added a descriptor, and gives a Rust expression for its
/// offset in the chunk.
impl Descriptors {
    /// `entry` is the state of a native entry, and the slots of its arguments that the collector traces.
    pub fn new(id: FunctionId, entry: Option<(usize, Vec<usize>)>, at: Place) -> Self {
        let (first, values) = match entry {
            Some((state, values)) => (way_in(0, state, at), values),
            None => (Line::new(Opcode::Halt, [], at), Vec::new()),
        };
        let assembled = Assembled {
            id,
            lines: vec![first],
            live_on_entry: mask(&values),
            slots: CARRIED,
        };
        Self {
            assembled,
            offsets: vec![0],
        }
    }

    /// Notes that the slots below `end` are in use.
    pub fn reach(&mut self, end: usize) {
        self.assembled.slots = self.assembled.slots.max(end);
    }

    /// Adds `new` unless it is there, and gives the place of its line of index `wanted`.
    fn add(&mut self, new: &[Line], wanted: usize) -> String {
        let lines = &mut self.assembled.lines;
        let first = lines
            .windows(new.len())
            .position(|old| old == new)
            .unwrap_or(lines.len());
        if first == lines.len() {
            for line in new {
                self.offsets
                    .push(self.offsets[lines.len() - 1] + lines[lines.len() - 1].bytes());
                lines.push(line.clone());
            }
        }
        format!(
            "{} + {}",
            super::names::descriptors_of(self.assembled.id),
            self.offsets[first + wanted]
        )
    }

    fn frame(live: &[usize], frame: usize, at: Place) -> Line {
        Line::new(
            Opcode::NativeDescriptor,
            [Argument::Live(mask(live)), number(frame), number(frame)],
            at,
        )
    }

    /// Describes an allocation, at which the slots `live` hold values. For a check, only `at` matters.
    pub fn pause(&mut self, live: &[usize], at: Place) -> String {
        self.add(&[Self::frame(live, 0, at)], 0)
    }

    /// The return address of a call whose frame starts at slot `frame`.
    pub fn call(&mut self, live: &[usize], frame: usize, state: usize, at: Place) -> String {
        self.reach(frame + CARRIED);
        self.add(&[Self::frame(live, frame, at), way_in(frame, state, at)], 1)
    }

    /// A handler, which gets its exception in the trap's first slot.
    pub fn trap(&mut self, slot: usize, keys: [Operand; 2], state: usize, at: Place) -> String {
        self.reach(slot + CARRIED);
        let [drops, passes] = keys.map(|keys| number(keys.bits().unwrap_or(0) as usize));
        let handler = Argument::Target(LineIndex(self.assembled.lines.len() + 1));
        self.add(
            &[
                Line::new(
                    Opcode::PushTrap,
                    [number(slot), number(slot), handler, drops, passes],
                    at,
                ),
                way_in(slot, state, at),
            ],
            0,
        )
    }

    /// Lets the VM call a primitive again after a collection. It leaves two words at `result`.
    pub fn primitive(
        &mut self,
        id: PrimitiveId,
        arguments: &[usize],
        live: &[usize],
        result: usize,
        at: Place,
    ) -> String {
        self.reach(result + 2);
        let fixed = [
            Argument::Primitive(id),
            number(result),
            Argument::Live(mask(live)),
            number(arguments.len()),
        ];
        let mut line = Line::new(Opcode::PrimitivePair, fixed, at);
        line.operands
            .extend(arguments.iter().map(|&slot| (Field::Slot, number(slot))));
        self.add(&[line], 0)
    }

    /// Has the image include the stubs of partial and surplus applications.
    pub fn apply(&mut self) -> String {
        self.add(
            &[Line::new(
                Opcode::ApplyInPlace,
                [number(1)],
                Place::default(),
            )],
            0,
        )
    }
}
