//! Instructions that have their slots, but not yet their addresses.
//!
//! The type of a jump's target tells the stage. It is the [`Label`] of a block until
//! [`arrange`](super::arrange) has put the blocks in a row, and a [`LineIndex`] from then on.

use crate::ir::*;
use ocaml_riot_image::Field;

/// The place of an instruction among those of its function, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LineIndex(pub usize);

/// What a field of an instruction will hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument<Target = LineIndex> {
    /// As it is stored.
    Number(i32),
    /// The address of an object or a function.
    Address(Operand),
    Primitive(PrimitiveId),
    /// The slots of a mask.
    Live(Vec<u8>),
    /// Where in the function a jump or a trap leads.
    Target(Target),
}

/// One instruction. A list is its count and then its elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Line<Target = LineIndex> {
    pub opcode: Opcode,
    pub operands: Vec<(Field, Argument<Target>)>,
    pub at: Place,
}

impl<Target: Copy> Line<Target> {
    pub fn new(
        opcode: Opcode,
        arguments: impl IntoIterator<Item = Argument<Target>>,
        at: Place,
    ) -> Self {
        Self {
            opcode,
            operands: opcode.fields().iter().copied().zip(arguments).collect(),
            at,
        }
    }

    pub fn bytes(&self) -> usize {
        ocaml_riot_image::Instruction::bytes_for(self.operands.iter().map(|&(field, _)| field))
    }

    /// The byte at which each of `lines` starts, if the first starts at `start`.
    pub fn offsets(lines: &[Self], start: usize) -> Vec<usize> {
        let advance =
            |next: &mut usize, line: &Self| Some(std::mem::replace(next, *next + line.bytes()));
        lines.iter().scan(start, advance).collect()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &Argument<Target>> {
        self.operands.iter().map(|(_, argument)| argument)
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.arguments().filter_map(|argument| match argument {
            Argument::Target(target) => Some(*target),
            _ => None,
        })
    }

    /// The same instruction, with each target replaced by what `new` gives for it.
    pub fn retargeted<New>(&self, new: impl Fn(Target) -> New) -> Line<New> {
        let convert = |argument: &Argument<Target>| match *argument {
            Argument::Number(number) => Argument::Number(number),
            Argument::Address(operand) => Argument::Address(operand),
            Argument::Primitive(id) => Argument::Primitive(id),
            Argument::Live(ref slots) => Argument::Live(slots.clone()),
            Argument::Target(target) => Argument::Target(new(target)),
        };
        let operands = self.operands.iter();
        Line {
            opcode: self.opcode,
            operands: operands
                .map(|(field, old)| (*field, convert(old)))
                .collect(),
            at: self.at,
        }
    }
}

/// A function's instructions, with slots but without addresses.
#[derive(Clone, Debug)]
pub struct Assembled {
    pub id: FunctionId,
    /// A [`LineIndex`] counts these.
    pub lines: Vec<Line>,
    /// The slots that hold values on entry.
    pub live_on_entry: Vec<u8>,
    /// How many slots it touches, with those of the arguments that it passes.
    pub slots: usize,
}
