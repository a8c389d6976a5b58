//! Divides a function into *stretches*: runs of code between the instructions that something may
//! not be moved past.
//!
//! If one point dominates another and both are in the same stretch, then no path from the first to
//! the second meets such an instruction, enters a loop or comes through a handler.

use super::*;
use cranelift_entity::SecondaryMap;

pub struct Stretches {
    /// The stretch in which each block starts, and that in which it ends.
    blocks: SecondaryMap<Label, [u32; 2]>,
    /// The stretch in which each variable is defined.
    vars: SecondaryMap<Var, u32>,
}

impl Stretches {
    /// A new stretch starts at each instruction that `divides`.
    pub fn new(function: &Function, graph: &Graph, divides: impl Fn(&Instr) -> bool) -> Self {
        let (mut blocks, mut vars) = (SecondaryMap::<Label, [u32; 2]>::new(), SecondaryMap::new());
        let mut count = 0;
        let mut fresh = || {
            count += 1;
            count
        };
        for &label in &graph.order {
            // A latch has no stretch yet, so a loop's header never agrees with all that lead to it.
            let mut incoming = graph.predecessors[label].iter().map(|&from| {
                let end = &function.blocks[from].end;
                let is_handler = end.exit == Exit::Try && end.targets[1] == label;
                (!is_handler).then_some(blocks[from][1])
            });
            let first = incoming.next().flatten();
            let shared = first.filter(|_| incoming.all(|other| other == first));
            let start = shared.unwrap_or_else(&mut fresh);
            let (block, mut stretch) = (&function.blocks[label], start);
            block.params.iter().for_each(|&param| vars[param] = start);
            for instr in &block.instrs {
                if divides(instr) {
                    stretch = fresh();
                }
                vars[instr.result] = stretch;
            }
            blocks[label] = [start, stretch];
        }
        Self { blocks, vars }
    }

    /// The stretches within which a value may be kept for longer than the program keeps it, since
    /// they allocate little.
    pub fn of_arena(function: &Function, graph: &Graph, program: &Program) -> Self {
        Self::new(function, graph, |instr| program.may_fill_arena(instr))
    }

    pub fn at_start(&self, label: Label) -> u32 {
        self.blocks[label][0]
    }

    pub fn of(&self, var: Var) -> u32 {
        self.vars[var]
    }

    /// Whether `var` is defined in the stretch in which `label` ends.
    pub fn reaches_end(&self, var: Var, label: Label) -> bool {
        self.vars[var] == self.blocks[label][1]
    }
}
