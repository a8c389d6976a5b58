//! Instructions to bytes and back.

use crate::layout::{fiber, key, return_point, stub};
use crate::{Field, Opcode};
use alloc::vec::Vec;
use core::fmt;

/// The opcodes that an image may use. An opcode's number is its position here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numbering(pub Vec<Opcode>);

/// An instruction with the numbers that its fields store. A list is its count and its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operands: Vec<(Field, i32)>,
}

impl Numbering {
    /// The numbering of the untrimmed VM.
    pub fn full() -> Self {
        Self(Opcode::ALL.to_vec())
    }

    /// Appends an instruction, or gives `None` if it has no number or an operand does not fit.
    pub fn encode(&self, instruction: &Instruction, code: &mut Vec<u8>) -> Option<()> {
        code.push(self.0.binary_search(&instruction.opcode).ok()? as u8);
        for &(field, number) in &instruction.operands {
            let bytes = &number.to_le_bytes()[..field.bytes()];
            (bytes.is_empty() || read(field, bytes) == number).then_some(())?;
            code.extend_from_slice(bytes);
        }
        Some(())
    }

    /// The instruction at the start of `code`, if there is a whole one.
    pub fn decode(&self, code: &[u8]) -> Option<Instruction> {
        let (&number, mut rest) = code.split_first()?;
        let opcode = *self.0.get(usize::from(number))?;
        let mut operands = Vec::new();
        let mut take = |field: Field| {
            let number = read(field, rest.split_off(..field.bytes())?);
            operands.push((field, number));
            Some(number)
        };
        for &field in opcode.fields() {
            let count = take(field)?;
            if let Some(element) = field.element() {
                (0..count).try_for_each(|_| take(element).map(drop))?;
            }
        }
        Some(Instruction { opcode, operands })
    }

    /// The code at [`Preamble::stubs`](crate::layout::Preamble::stubs), as far as these opcodes can lead to it.
    pub fn stubs(&self) -> Vec<u8> {
        let mut code = Vec::new();
        self.write_stubs(&mut code);
        code
    }

    /// Stops at the first stub whose opcode has no number.
    fn write_stubs(&self, code: &mut Vec<u8>) -> Option<()> {
        let mut write = |prefix: &[u8], opcode: Opcode, numbers: &[i32]| {
            self.0
                .contains(&opcode)
                .then(|| code.extend_from_slice(prefix))?;
            let operands = opcode
                .fields()
                .iter()
                .copied()
                .zip(numbers.iter().copied())
                .collect();
            self.encode(&Instruction { opcode, operands }, code)
        };
        // A return point whose caller has `live` values, and after `slots` the return address.
        let return_point =
            |live: usize, slots: usize| [(1 << live) - 1, 0, slots as u8, slots as u8 + 1];
        write(&[], Opcode::Halt, &[])?;
        // The arity of partial applications, which is the byte before their code address.
        write(
            &[&[0], &return_point(1, 1)[..]].concat(),
            Opcode::ApplyInPlace,
            &[1],
        )?;
        for count in 2..stub::MAX_APPLY {
            write(
                &return_point(count, count),
                Opcode::ApplyInPlace,
                &[count as i32],
            )?;
        }
        self.0.contains(&Opcode::LeaveFiber).then_some(())?;
        let handler = Opcode::PushTrap.bytes() + return_point::BYTES + Opcode::LeaveFiber.bytes();
        write(
            &[],
            Opcode::PushTrap,
            &[
                fiber::TRAP,
                fiber::OUTCOME,
                handler,
                key::UNTRACED.into(),
                0,
            ]
            .map(|number| number as i32),
        )?;
        write(
            &return_point(fiber::PARENT, fiber::OUTCOME),
            Opcode::LeaveFiber,
            &[fiber::ON_RETURN as i32],
        )?;
        write(&[], Opcode::LeaveFiber, &[fiber::ON_EXCEPTION as i32])
    }
}

fn read(field: Field, bytes: &[u8]) -> i32 {
    let negative = field.is_signed() && bytes.last().is_some_and(|&byte| byte >= 0x80);
    let mut word = [if negative { 0xff } else { 0 }; 4];
    word[..bytes.len()].copy_from_slice(bytes);
    i32::from_le_bytes(word)
}

impl Instruction {
    /// The encoded length.
    pub fn bytes(&self) -> usize {
        Self::bytes_for(self.operands.iter().map(|&(field, _)| field))
    }

    /// That of any instruction whose operands are of these kinds.
    pub fn bytes_for(fields: impl Iterator<Item = Field>) -> usize {
        1 + fields.map(Field::bytes).sum::<usize>()
    }

    /// The operands that are of the given kind.
    pub fn each(&self, kind: Field) -> impl Iterator<Item = i32> {
        self.operands
            .iter()
            .filter(move |(field, _)| *field == kind)
            .map(|&(_, number)| number)
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:?}", self.opcode)?;
        self.operands
            .iter()
            .try_for_each(|&(field, number)| match field {
                Field::Slot | Field::Pair => write!(out, " r{number}"),
                Field::Result | Field::PairResult => write!(out, " ->r{number}"),
                Field::Byte | Field::Half | Field::Word if number & 1 == 1 => {
                    write!(out, " {}", number >> 1)
                }
                Field::Byte | Field::Half | Field::Word => write!(out, " {number:#x}"),
                Field::Unsigned | Field::Signed | Field::Index => write!(out, " {number}"),
                Field::Mask => write!(out, " live={number:#b}"),
                Field::Frame => write!(out, " frame=r{number}"),
                Field::Target | Field::FarTarget | Field::Function => write!(out, " {number:+}"),
                Field::Zero | Field::One | Field::Slots | Field::Targets => Ok(()),
            })
    }
}
