//! Passes singles to and from functions without their boxes, where every call is known.
//!
//! A parameter simply becomes unboxed. A function can only return a value, so it leaves the bits
//! of its result in a static cell, and its caller takes them from there first thing. Nothing of
//! the program's runs in between, so one cell serves all.

use super::{Writer, constant};
use crate::ir::*;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

/// Something that a box passes through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carrier {
    Var(FunctionId, Var),
    /// The result of the functions that tail calls tie together, by the number of their group.
    Result(u32),
}

struct Survey {
    ties: UnionFind<u32>,
    /// What is passed to each carrier.
    sources: FxHashMap<Carrier, Vec<Carrier>>,
    /// The carriers that must keep their boxes.
    fixed: FxHashSet<Carrier>,
    /// Those whose boxes are opened.
    opened: Vec<Carrier>,
}

pub fn run(program: &mut Program) {
    let reach = Reach::of(program);
    let mut survey = Survey::new(program, &reach);
    let unboxed = survey.choose();
    let returns_bits = |id| unboxed.contains(&survey.result(id));
    let takes_bits: FxHashMap<_, Vec<_>> = (reach.functions())
        .map(|id| {
            let params = program.functions[id].params().iter();
            (
                id,
                params
                    .map(|&param| unboxed.contains(&Carrier::Var(id, param)))
                    .collect(),
            )
        })
        .collect();
    let cell = Operand::Object(program.object(Content::singles([0]), Life::Permanent));

    for id in reach.functions() {
        let function = &mut program.functions[id];
        for label in function.blocks.keys() {
            let mut block = std::mem::take(&mut function.blocks[label]);
            let (is_tail_call, count) = (block.tail_call().is_some(), block.instrs.len());
            let at = block.instrs.first().map_or(block.end.at, |instr| instr.at);
            let mut writer = Writer {
                function,
                instrs: Vec::new(),
                at,
            };
            if label == ENTRY {
                for param in chosen(&mut block.params, &takes_bits[&id]) {
                    let boxed = std::mem::replace(param, writer.function.new_var(Repr::Raw));
                    writer.define(boxed, Boxed::Single.boxing((*param).into()));
                }
            }
            for (index, mut instr) in block.instrs.drain(..).enumerate() {
                writer.at = instr.at;
                let Op::Call(callee) = instr.op else {
                    writer.instrs.push(instr);
                    continue;
                };
                for arg in chosen(&mut instr.args, &takes_bits[&callee]) {
                    *arg = writer.emit(Operation::unbox32, &[*arg]);
                }
                if returns_bits(callee) && !(is_tail_call && index + 1 == count) {
                    writer.emit(instr.op, &instr.args);
                    writer.load(instr.result, cell, 0);
                } else {
                    writer.instrs.push(instr);
                }
            }
            if block.end.exit == Exit::Return && returns_bits(id) && !is_tail_call {
                writer.at = block.end.at;
                writer.store(cell, 0, std::mem::replace(&mut block.end.args[0], UNIT));
            }
            block.instrs = writer.instrs;
            function.blocks[label] = block;
        }
    }
    program.prune();
}

fn chosen<'a, T>(items: &'a mut [T], choices: &'a [bool]) -> impl Iterator<Item = &'a mut T> {
    let pairs = items.iter_mut().zip(choices);
    pairs.filter_map(|(item, is_chosen)| is_chosen.then_some(item))
}

impl Survey {
    fn new(program: &Program, reach: &Reach) -> Self {
        let mut ties = UnionFind::new(program.functions.len());
        for id in reach.functions() {
            for call in program.functions[id]
                .blocks
                .values()
                .filter_map(Block::tail_call)
            {
                if let Op::Call(callee) = call.op {
                    ties.union(id.as_u32(), callee.as_u32());
                }
            }
        }
        let mut survey = Self {
            ties,
            sources: FxHashMap::default(),
            fixed: FxHashSet::default(),
            opened: Vec::new(),
        };
        for id in reach.functions() {
            let function = &program.functions[id];
            let has_unknown_callers = id == program.entry || reach.in_closures.contains(&id);
            let params = function.params().iter();
            let params =
                params.filter(|&&param| has_unknown_callers || function.vars[param].has_identity);
            survey
                .fixed
                .extend(params.map(|&param| Carrier::Var(id, param)));
            survey
                .fixed
                .extend(has_unknown_callers.then_some(survey.result(id)));
            survey.add(program, id);
        }
        survey
    }

    fn result(&self, id: FunctionId) -> Carrier {
        Carrier::Result(self.ties.find(id.as_u32()))
    }

    fn add(&mut self, program: &Program, id: FunctionId) {
        let function = &program.functions[id];
        let is_new_single = |instr: &&Instr| {
            matches!(
                Boxed::made_by(instr.op, &instr.args),
                Some((Boxed::Single, _))
            )
        };
        let new: FxHashSet<_> = function
            .instrs()
            .filter(is_new_single)
            .map(|instr| instr.result)
            .collect();
        let single = |operand: Operand| {
            let is_single =
                |var: &Var| new.contains(var) || function.vars[*var].boxed == Some(Boxed::Single);
            operand
                .var()
                .filter(is_single)
                .map(|var| Carrier::Var(id, var))
        };
        let pass = |survey: &mut Self, operand: Operand, to: Carrier| match single(operand) {
            Some(from) => survey.sources.entry(to).or_default().push(from),
            None if constant(program, operand).is_some() => {}
            None => _ = survey.fixed.insert(to),
        };
        for block in function.blocks.values() {
            for (index, instr) in block.instrs.iter().enumerate() {
                match instr.op {
                    Op::Basic(Operation::unbox32) => self.opened.extend(single(instr.args[0])),
                    Op::Call(callee) => {
                        for (&arg, &param) in
                            instr.args.iter().zip(program.functions[callee].params())
                        {
                            pass(self, arg, Carrier::Var(callee, param));
                        }
                        let (from, to) = (self.result(callee), Carrier::Var(id, instr.result));
                        if !block.is_tail_call(index) {
                            self.sources.entry(to).or_default().push(from);
                            let has_identity = function.vars[instr.result].has_identity;
                            self.fixed.extend(has_identity.then_some(from));
                        }
                    }
                    _ if block.is_tail_call(index) => _ = self.fixed.insert(self.result(id)),
                    _ => {}
                }
            }
            let End {
                exit,
                args,
                targets,
                ..
            } = &block.end;
            if *exit == Exit::Jump {
                for (&arg, &param) in args.iter().zip(&function.blocks[targets[0]].params) {
                    pass(self, arg, Carrier::Var(id, param));
                }
            } else if *exit == Exit::Return && block.tail_call().is_none() {
                pass(self, args[0], self.result(id));
            }
        }
    }

    /// The carriers that are to be unboxed: those that can be, on the way to where a box is opened.
    fn choose(&mut self) -> FxHashSet<Carrier> {
        let mut unboxed = FxHashSet::default();
        while let Some(carrier) = self.opened.pop() {
            if !self.fixed.contains(&carrier) && unboxed.insert(carrier) {
                self.opened
                    .extend(self.sources.get(&carrier).into_iter().flatten());
            }
        }
        unboxed
    }
}
