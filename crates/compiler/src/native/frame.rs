//! Which variables are live where, and the frame slots of those that outlive a call.
//!
//! Every other variable stays in a Rust local, and meets the frame only while the collector runs.

use super::whole::Whole;
use crate::emit::Divided;
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use std::collections::BTreeSet;

pub type Vars = BTreeSet<Var>;

/// A slot's number is a byte, and a descriptor needs a few beyond those of its variables.
const MAX_SLOTS: usize = 220;

pub struct Frame<'a> {
    whole: &'a Whole<'a>,
    pub function: &'a Function,
    pub is_native: SecondaryMap<Label, bool>,
    /// Unless every block is native, its instructions.
    pub divided: Option<Divided>,
    pub graph: Graph,
    pub reprs: PrimaryMap<Var, Repr>,
    /// The trap of each handler.
    pub traps: SecondaryMap<Label, Option<Var>>,
    /// At the start of each block, with those of its parameters that it needs.
    pub live: SecondaryMap<Label, Vars>,
    /// Those of them that some path reads before it makes a call.
    pub soon: SecondaryMap<Label, Vars>,
    /// The headers of the loops that can be entered in the middle, by a return or an exception.
    pub is_resumed: SecondaryMap<Label, bool>,
    /// The slot of each variable that outlives a call: its *home*.
    pub homes: SecondaryMap<Var, Option<usize>>,
}

/// The index of each call in `block` that returns to it.
pub fn calls(block: &Block) -> impl Iterator<Item = usize> {
    let count = block.instrs.len() - usize::from(block.tail_call().is_some());
    (0..count).filter(|&index| block.instrs[index].op.is_call())
}

impl<'a> Frame<'a> {
    /// Gives `None` if too many variables are live at once.
    pub fn new(
        whole: &'a Whole,
        id: FunctionId,
        is_native: SecondaryMap<Label, bool>,
    ) -> Option<Self> {
        let function = &whole.program.functions[id];
        let divided = match function.blocks.keys().all(|label| is_native[label]) {
            true => None,
            false => Some(Divided::new(function, whole.program, &whole.convention)?),
        };
        let mut frame = Self {
            whole,
            function,
            is_native,
            divided,
            graph: Graph::new(function),
            reprs: function.vars.values().map(|var| var.repr).collect(),
            traps: SecondaryMap::new(),
            live: SecondaryMap::new(),
            soon: SecondaryMap::new(),
            is_resumed: SecondaryMap::new(),
            homes: SecondaryMap::new(),
        };
        let loops = frame.graph.loops();
        for (label, block) in &function.blocks {
            if block.end.exit == Exit::Try {
                frame.traps[block.end.targets[1]] = Some(frame.reprs.push(Repr::Pair));
            }
            if block.end.exit == Exit::Try || calls(block).next().is_some() {
                for &header in &loops[label] {
                    frame.is_resumed[header] = true;
                }
            }
        }
        frame.solve()?;
        frame.give_homes()?;
        Some(frame)
    }

    pub fn words(&self, var: Var) -> usize {
        self.reprs[var].slots()
    }

    /// The first slot above the homes of `vars`.
    pub fn top(&self, vars: &Vars) -> usize {
        let ends = vars
            .iter()
            .filter_map(|&var| Some(self.homes[var]? + self.words(var)));
        ends.max().unwrap_or(0)
    }

    /// The first slot above every home.
    pub fn slots(&self) -> usize {
        self.top(&self.reprs.keys().collect())
    }

    /// The members of `sets[label]` that exist before the jump to `label`.
    fn inherited(
        &self,
        sets: &SecondaryMap<Label, Vars>,
        label: Label,
    ) -> impl Iterator<Item = Var> {
        let params = &self.function.blocks[label].params;
        sets[label]
            .iter()
            .copied()
            .filter(|var| !params.contains(var))
    }

    /// What must be in the frame for `handler` to run.
    pub fn kept_for(&self, handler: Label) -> impl Iterator<Item = Var> {
        self.inherited(&self.live, handler)
            .chain(self.traps[handler])
    }

    /// Walks a block backwards, showing `visit` what is live after each instruction, and gives
    /// what is live at its start.
    pub fn walk(&self, label: Label, mut visit: impl FnMut(usize, &Vars)) -> Vars {
        let Block { instrs, end, .. } = &self.function.blocks[label];
        let onward = end
            .targets
            .iter()
            .flat_map(|&target| self.inherited(&self.live, target));
        let mut live: Vars = onward
            .chain(end.args.iter().filter_map(|arg| arg.var()))
            .collect();
        if end.exit == Exit::Try {
            live.retain(|&var| Some(var) != self.traps[end.targets[1]]);
        }
        live.extend(
            self.graph.handler[label]
                .into_iter()
                .flat_map(|handler| self.kept_for(handler)),
        );
        for (index, instr) in instrs.iter().enumerate().rev() {
            live.remove(&instr.result);
            visit(index, &live);
            live.extend(self.whole.variables_passed(instr));
        }
        live
    }

    fn read_soon(&self, label: Label) -> Vars {
        let block = &self.function.blocks[label];
        let first_call = calls(block).next();
        let instrs = &block.instrs[..first_call.map_or(block.instrs.len(), |index| index + 1)];
        let mut read: Vars = instrs
            .iter()
            .flat_map(|instr| &instr.args)
            .filter_map(|arg| arg.var())
            .collect();
        if first_call.is_none() {
            let count = if block.end.exit == Exit::Try {
                1
            } else {
                usize::MAX
            };
            read.extend(block.end.args.iter().filter_map(|arg| arg.var()));
            read.extend(
                block
                    .end
                    .targets
                    .iter()
                    .take(count)
                    .flat_map(|&target| self.inherited(&self.soon, target)),
            );
        }
        &read & &self.live[label]
    }

    /// Computes `live` and `soon`. Gives `None` if too many variables are live at once.
    fn solve(&mut self) -> Option<()> {
        loop {
            let mut changed = false;
            for &label in self.graph.order.iter().rev() {
                let live = self.walk(label, |_, _| ());
                (live.len() <= MAX_SLOTS).then_some(())?;
                changed |= live.len() != self.live[label].len();
                self.live[label] = live;
                let soon = self.read_soon(label);
                changed |= soon.len() != self.soon[label].len();
                self.soon[label] = soon;
            }
            if !changed {
                return Some(());
            }
        }
    }

    /// Gives a home to each variable that needs one: the first slots that no variable has which is
    /// live where it is defined. Gives `None` if the frame is too small.
    fn give_homes(&mut self) -> Option<()> {
        let (mut needed, mut widest) = (Vars::new(), 0);
        for &label in &self.graph.order {
            let block = &self.function.blocks[label];
            let calls: BTreeSet<_> = calls(block).collect();
            self.walk(label, |index, live| {
                let words: usize = live.iter().map(|&var| self.words(var)).sum();
                widest = widest.max(words + block.instrs[index].args.len().min(32));
                needed.extend(calls.get(&index).into_iter().flat_map(|_| live));
            });
            if self.is_resumed[label] {
                needed.extend(&self.live[label]);
            }
            if self.traps[label].is_some() {
                needed.extend(self.kept_for(label));
            }
        }
        (widest <= MAX_SLOTS).then_some(())?;
        if let Some(divided) = &self.divided {
            for &label in &self.graph.order {
                for &var in self.live[label].iter() {
                    self.homes[var] = Some(divided.slot(var));
                }
            }
            for (handler, &trap) in self.traps.iter() {
                if let Some(trap) = trap {
                    self.homes[trap] = divided.trap_slot(handler);
                }
            }
        }
        for label in self.graph.order.clone() {
            let block = &self.function.blocks[label];
            let mut births = Vec::new();
            if let (Exit::Try, &[body, handler]) = (block.end.exit, block.end.targets.as_slice()) {
                let others = self.live[body]
                    .iter()
                    .copied()
                    .chain(self.kept_for(handler));
                births.push((self.traps[handler]?, others.collect()));
            }
            self.walk(label, |index, live| {
                let result = block.instrs[index].result;
                births.extend(needed.contains(&result).then(|| (result, live.clone())));
            });
            let params = block
                .params
                .iter()
                .rev()
                .filter(|param| needed.contains(param));
            births.extend(params.map(|&param| (param, self.live[label].clone())));
            let settled: Vec<_> = block
                .definitions()
                .filter(|&var| self.homes[var].is_some())
                .collect();
            births.retain(|&(var, _)| self.homes[var].is_none());
            for (var, others) in births.into_iter().rev() {
                let slots = |&other: &Var| {
                    self.homes[other].map_or(0..0, |home| home..home + self.words(other))
                };
                let taken: BTreeSet<_> = others.iter().chain(&settled).flat_map(slots).collect();
                let is_free = |first: &usize| {
                    taken
                        .range(*first..first + self.words(var))
                        .next()
                        .is_none()
                };
                self.homes[var] = Some((0..MAX_SLOTS).find(is_free)?);
            }
        }
        Some(())
    }

    /// Whether the function neither writes its frame nor calls. A call of it then needs no check of the stack.
    pub fn is_unused(&self) -> bool {
        let is_plain = |instr: &Instr| matches!(instr.op, Op::Basic(operation) if operation.class() != Class::Allocate);
        self.divided.is_none()
            && self.function.instrs().all(is_plain)
            && self.traps.values().all(Option::is_none)
    }
}
