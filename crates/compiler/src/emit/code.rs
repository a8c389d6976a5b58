//! Takes each function that a program reaches through the stages of emission.

use super::convention::Convention;
use super::line::{Assembled, Line};
use super::{allocate, assemble, constants, lower, outline, select, spill};
use crate::Error;
use crate::ir::*;

/// The functions that a program reaches, the entry first.
#[derive(Clone, Debug)]
pub struct Code {
    pub functions: Vec<Assembled>,
}

impl Code {
    /// Leaves the program lowered.
    pub fn of(program: &mut Program) -> Result<Self, Error> {
        let intrinsics = lower::program(program);
        outline::program(program);
        let reach = Reach::of(program);
        let convention = Convention::of(program, &reach);
        let mut functions = Vec::new();
        for id in reach.functions() {
            functions.push(
                match intrinsics.iter().find(|(_, intrinsic)| **intrinsic == id) {
                    Some((&opcode, _)) => assemble::intrinsic(id, opcode, &program.functions[id]),
                    None => function(program, id, &convention)?,
                },
            );
        }
        assemble::continue_in_place(&mut functions);
        Ok(Self { functions })
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.functions.iter().flat_map(|function| &function.lines)
    }
}

/// Assembles one function. If it does not fit a frame, this tries again with more of it spilled.
pub fn function(
    program: &Program,
    id: FunctionId,
    convention: &Convention,
) -> Result<Assembled, Error> {
    let original = &program.functions[id];
    let attempts = [
        (None, 60),
        (Some(spill::Extent::OutsideLoops), 120),
        (Some(spill::Extent::Everywhere), 240),
    ];
    let assembled = attempts.into_iter().find_map(|(extent, most_slots)| {
        let spilled = extent.map(|extent| spill::spill(original, extent).function);
        let function = spilled.as_ref().unwrap_or(original);
        let mut selected = select::function(function, program, convention);
        if extent.is_none() {
            constants::hoist(&mut selected);
        }
        let slots = allocate::slots(&selected, most_slots)?;
        Some(assemble::function(id, &selected, &slots, |_| None))
    });
    assembled.ok_or_else(|| {
        // Spilling leaves only the operands of one instruction in slots, so blame the widest.
        let widest = original.instrs().max_by_key(|instr| instr.args.len());
        let limit = "it needs more than 240 temporary values at once\n\
                     help: pass fewer arguments, as a record or a tuple";
        let at = widest.map_or(Place::default(), |instr| instr.at);
        Error::too_large(program, at, &original.name, limit)
    })
}
