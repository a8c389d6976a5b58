//! The instructions of a function of which some blocks are native code.
//!
//! Both kinds share the frame: between blocks, native code keeps each variable in the slot that
//! it has here. So passing from one kind to the other moves nothing.

use super::arrange::Run;
use super::convention::Convention;
use super::line::{Argument, Assembled, Line, LineIndex};
use super::{allocate, assemble, select};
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

    /// The slot of a variable that is live at the start of a block.
    pub fn slot(&self, var: Var) -> usize {
        self.slots.of(var).into()
    }

    pub fn trap_slot(&self, handler: Label) -> Option<usize> {
        self.selected.traps[handler].map(|trap| self.slot(trap))
    }

    /// Assembles the interpreted blocks. Each native block becomes the one `Native` instruction
    /// that `way_in` gives for it.
    ///
    /// `exits` are the interpreted blocks that native code goes on to. The second result is the
    /// offset in bytes of each.
    pub fn assemble(
        &self,
        id: FunctionId,
        way_in: impl Fn(Label) -> Option<Line<Label>>,
        exits: &[Label],
    ) -> (Assembled, Vec<usize>) {
        // While the blocks are put in a row, a `Native` instruction names the exits as its targets.
        // That keeps them reachable, and tells where they end up.
        let run = |label| {
            let mut line = way_in(label)?;
            line.operands.extend(
                exits
                    .iter()
                    .map(|&exit| (Field::Target, Argument::Target(exit))),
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
            targets = line.targets().collect();
            line.operands.truncate(Opcode::Native.fields().len());
        }
        let offsets = Line::offsets(&assembled.lines, 0);
        let offsets = targets
            .into_iter()
            .map(|LineIndex(target)| offsets[target])
            .collect();
        (assembled, offsets)
    }
}
