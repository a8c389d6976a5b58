//! An image for profiling, in which each instruction is traced to its block.

use super::whole::can_be_native;
use crate::ir::*;
use crate::{Compiled, Error, Verified, emit};
use ocaml_riot_image::{Field, Form, Tree};
use std::collections::BTreeMap;

/// The program as the simulator runs it for a profile.
pub struct Probe {
    pub image: Verified,
    pub(super) blocks: Vec<ProbedBlock>,
    /// In the order of their positions.
    pub(super) lines: Vec<ProbedLine>,
    /// The position of each function, and its first block.
    pub(super) entries: BTreeMap<u32, usize>,
}

pub(super) struct ProbedLine {
    pub(super) position: u32,
    pub(super) block: usize,
    pub(super) gain: u64,
}

pub(super) struct ProbedBlock {
    /// As [`Compiled::translate`] numbers it.
    pub(super) key: (usize, usize),
    pub(super) can_be_native: bool,
    /// The bytes by which it is expected to grow as native code.
    pub(super) growth: u64,
    /// The blocks that it jumps to, and the entry of the function that it ends in.
    pub(super) onward: Vec<usize>,
    pub(super) handler: Option<usize>,
}

/// About how many fewer machine instructions an instruction takes as native code.
fn gain(opcode: Opcode) -> u64 {
    use Opcode::*;
    match (opcode, opcode.computes()) {
        (Apply1 | Apply2 | Apply3 | TailApply1 | TailApply2 | TailApply3, _)
        | (_, Some((Form::Return, _))) => 4,
        (Primitive | PrimitivePair, _) => 12,
        _ => 8,
    }
}

/// About how many more bytes an instruction takes as Thumb-2 code. Most of them are slow paths.
fn growth(opcode: Opcode) -> u64 {
    use Opcode::*;
    match (opcode, opcode.computes()) {
        (Primitive | PrimitivePair, _) => 60,
        (_, Some((_, Tree::Apply(Operation::set_field | Operation::set_any, _)))) => 40,
        _ if opcode.fields().contains(&Field::Frame) => 30,
        (MakeBlock, _) | (_, Some((Form::New, _))) => 24,
        (Move | Move2 | MovePair | ConstByte | ConstHalf | ConstWord | Jump | MoveJump, _) => 1,
        _ => 5,
    }
}

impl Compiled {
    pub fn probe(&self) -> Result<Probe, Error> {
        let (mut program, mut code) = (self.program.clone(), self.code.clone());
        let convention = emit::Convention::of(&program, &Reach::of(&program));
        let mut firsts = BTreeMap::new();
        code.functions.iter().fold(0, |first, assembled| {
            firsts.insert(assembled.id, first);
            first + program.functions[assembled.id].blocks.len()
        });
        let (mut blocks, mut owners) = (Vec::new(), Vec::new());
        for (index, assembled) in code.functions.iter_mut().enumerate() {
            let (id, first) = (assembled.id, firsts[&assembled.id]);
            let can_be_native = can_be_native(&program, id);
            let number = |label: &Label| first + label.as_u32() as usize;
            for (label, block) in &mut program.functions[id].blocks {
                // Instructions keep their place through selection, so a place can stand for a block.
                block.end.at = Place::from_u32(label.as_u32());
                for instr in block.instrs.iter_mut() {
                    instr.at = block.end.at;
                }
                let mut onward: Vec<_> = super::graph::targets(&block.end)
                    .iter()
                    .map(number)
                    .collect();
                if let Some(&Instr {
                    op: Op::Call(callee),
                    ..
                }) = block.tail_call()
                {
                    onward.push(firsts[&callee]);
                }
                let handler = (block.end.exit == Exit::Try).then(|| number(&block.end.targets[1]));
                blocks.push(ProbedBlock {
                    key: (index, label.as_u32() as usize),
                    can_be_native,
                    growth: 0,
                    onward,
                    handler,
                });
            }
            if can_be_native {
                *assembled = emit::function(&program, id, &convention)?;
            }
            owners.push((first, can_be_native));
        }
        let (image, layout) = code.image(&program, emit::Vocabulary::Full)?;
        let (mut lines, mut entries) = (Vec::new(), BTreeMap::new());
        for ((assembled, placed), (first, is_marked)) in
            code.functions.iter().zip(&layout.functions).zip(owners)
        {
            let mut position = placed.code.start - layout.functions[0].code.start;
            entries.insert(position, first);
            for line in &assembled.lines {
                let block = first
                    + if is_marked {
                        line.at.as_u32() as usize
                    } else {
                        0
                    };
                blocks[block].growth += growth(line.opcode);
                lines.push(ProbedLine {
                    position,
                    block,
                    gain: gain(line.opcode),
                });
                position += line.bytes() as u32;
            }
        }
        Ok(Probe {
            image,
            blocks,
            lines,
            entries,
        })
    }
}
