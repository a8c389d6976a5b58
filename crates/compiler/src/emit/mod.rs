//! From the IR to an image.
//!
//! Each function is [`lower`]ed to what the VM can do, covered with instructions by [`select`],
//! given slots by [`allocate`], and laid out by [`assemble`]. [`image`] then adds the data.

mod allocate;
mod arrange;
mod assemble;
mod cover;
mod divide;
mod image;
mod lower;
mod select;
mod spill;

pub use assemble::{Argument, Line};
pub use divide::Divided;
pub use image::{Layout, Vocabulary};

use crate::Error;
use crate::ir::*;
use rustc_hash::FxHashSet;

/// A function's instructions, with slots but without addresses.
#[derive(Clone, Debug)]
pub struct Assembled {
    pub id: FunctionId,
    /// An [`Argument::Line`] is an index into these.
    pub lines: Vec<Line>,
    /// The slots that hold values on entry.
    pub live_on_entry: Vec<u8>,
    /// How many slots it touches, with those of the arguments that it passes.
    pub slots: usize,
}

/// The functions that a program reaches, the entry first.
#[derive(Clone, Debug)]
pub struct Code {
    pub functions: Vec<Assembled>,
}

impl Code {
    /// Leaves the program lowered.
    pub fn of(program: &mut Program) -> Result<Self, Error> {
        let intrinsics = lower::program(program);
        let reach = Reach::of(program);
        let ignore_closure = ignoring_closure(program, &reach);
        let mut functions = Vec::new();
        for id in reach.functions() {
            functions.push(
                match intrinsics.iter().find(|(_, intrinsic)| **intrinsic == id) {
                    Some((&opcode, _)) => assemble::intrinsic(id, opcode, &program.functions[id]),
                    None => function(program, id, &ignore_closure)?,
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

/// The functions that a direct call passes no closure to.
pub fn ignoring_closure(program: &Program, reach: &Reach) -> FxHashSet<FunctionId> {
    reach
        .functions()
        .filter(|&id| ignores_last_parameter(&program.functions[id]))
        .collect()
}

/// Other unused parameters are gone by now, unless the function is also a closure's.
fn ignores_last_parameter(function: &Function) -> bool {
    function
        .params()
        .last()
        .is_some_and(|&last| function.operands().all(|operand| operand != last.into()))
}

pub fn function(
    program: &Program,
    id: FunctionId,
    ignore_closure: &FxHashSet<FunctionId>,
) -> Result<Assembled, Error> {
    let original = &program.functions[id];
    let attempts = [
        (None, 60),
        (Some(spill::Extent::OutsideLoops), 120),
        (Some(spill::Extent::Everywhere), 240),
    ];
    let assembled = attempts.into_iter().find_map(|(extent, most_slots)| {
        let spilled = extent.map(|extent| spill::spill(original, extent));
        let selected = select::function(
            spilled.as_ref().unwrap_or(original),
            program,
            ignore_closure,
        );
        let slots = allocate::slots(&selected, most_slots)?;
        Some(assemble::function(id, &selected, &slots, |_| None))
    });
    assembled.ok_or(Error::TooLarge(
        "a function needs more than 240 temporary values at once",
    ))
}
