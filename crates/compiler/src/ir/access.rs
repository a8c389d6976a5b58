//! The instructions that read or write one field at a fixed index.

use super::{Operation::*, *};

/// An instruction that reads or writes one field of its first operand.
#[derive(Clone, Copy)]
pub struct Access {
    pub index: usize,
    pub is_float: bool,
    pub stored: Option<Operand>,
}

impl Access {
    pub fn of(instr: &Instr) -> Option<Self> {
        let (index, writes) = match instr.op {
            Op::Field(index) => (index as usize, false),
            Op::InitField(index) => (index as usize, true),
            Op::Basic(field | float_field) => (instr.args[1].index()?, false),
            Op::Basic(set_field | store_field | set_float_field) => (instr.args[1].index()?, true),
            _ => return None,
        };
        let is_float = matches!(instr.op, Op::Basic(float_field | set_float_field));
        Some(Self {
            index,
            is_float,
            stored: instr.args.last().copied().filter(|_| writes),
        })
    }

    /// Gives such an instruction another index.
    pub fn renumber(instr: &mut Instr, index: usize) {
        match instr.op {
            Op::Field(_) => instr.op = Op::Field(index as u32),
            Op::InitField(_) => instr.op = Op::InitField(index as u32),
            _ => instr.args[1] = Operand::Int(index as i32),
        }
    }

    pub fn fits(self, tag: u8, length: usize) -> bool {
        self.index < length && self.is_float == (tag == tag::FLOAT_ARRAY)
    }
}
