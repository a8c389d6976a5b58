//! The instructions of a function of which some blocks are native code.
//!
//! Both kinds share the frame: between blocks, native code keeps each variable in the slot that
//! it has here. So passing from one kind to the other moves nothing.

use super::arrange::Run;
use super::{Argument, Assembled, Convention, Line, allocate, assemble, select};
use crate::ir::*;
use ocaml_riot_image::Field;

pub struct Divided {
    selected: select::Selected,
    slots: allocate::Slots,
}

impl Divided {
    /// Gives `None` for a function that does not fit a frame as it is.
    pub fn new(function: &Function, program: &Program, convention: &Convention) -> Option<Self> {
        let selected = select::function(function, program, convention);
        let slots = allocate::slots(&selected, 120)?;
        Some(Self { selected, slots })
    }

    /// Of a variable that is live at the start of a block.
    pub fn slot(&self, var: Var) -> usize {
        self.slots.of(var).into()
    }

    pub fn trap_slot(&self, handler: Label) -> Option<usize> {
        self.selected.traps[handler].map(|trap| self.slot(trap))
    }

    /// `way_in` gives the `Native` instruction that stands for a native block. Also gives the
    /// offset of each of the `exits`, the blocks that native code goes on to.
    pub fn assemble(
        &self,
        id: FunctionId,
        way_in: impl Fn(Label) -> Option<Line>,
        exits: &[Label],
    ) -> (Assembled, Vec<usize>) {
        // While the blocks are put in a row, a `Native` instruction names the exits as its targets.
        let run = |label| {
            let mut line = way_in(label)?;
            line.operands.extend(
                exits
                    .iter()
                    .map(|exit| (Field::Target, Argument::Line(exit.as_u32() as usize))),
            );
            Some(Run {
                at: line.at,
                lines: vec![line],
                branch: None,
                next: None,
            })
        };
        let mut assembled = assemble::function(id, &self.selected, &self.slots, run);
        let mut targets = Vec::new();
        for line in assembled
            .lines
            .iter_mut()
            .filter(|line| line.opcode == Opcode::Native)
        {
            targets = line.targets_mut().map(|target| *target).collect();
            line.operands.truncate(Opcode::Native.fields().len());
        }
        let offsets = Line::offsets(&assembled.lines, 0);
        let offsets = targets.into_iter().map(|target| offsets[target]).collect();
        (assembled, offsets)
    }
}
