//! Decides which parameters and results to unpack.
//!
//! Every carrier starts as a candidate. One is ruled out by any use but a read, and by being passed
//! to one that is ruled out. Those that remain form webs, each of which is unpacked if it pays.

use super::MAX_RESULTS;
use crate::ir::*;
use ocaml_riot_image::block::tag;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// The most words of arguments that a function gets by unpacking.
const MAX_WORDS: usize = 8;
/// The same if it is not always given a new block, and may only be handing an old one on.
/// So many are as fast to pass as one.
const MAX_FORWARDED_WORDS: usize = 5;

/// In a set of reads, whose other bits stand for fields, the unboxing of a number.
const NUMBER: u32 = 1 << u16::BITS;

/// What holds a block on its way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Carrier {
    Var(FunctionId, Var),
    Result(FunctionId),
}

/// For each carrier to unpack, the reads that take its block apart.
pub type Plan = FxHashMap<Carrier, Vec<Op>>;

#[derive(Default)]
struct Candidate {
    carrier: Option<Carrier>,
    boxed: Option<Boxed>,
    /// The reads that are safe for every value that it may hold.
    allowed: u32,
    /// Its own reads, and those of the carriers that it is passed to.
    needed: u32,
    /// Whether it is the instruction that makes the block.
    is_new: bool,
    is_ruled_out: bool,
    /// The candidates that it gets its block from, or must agree with.
    sources: Vec<usize>,
    /// How many places give it a block that they have to read.
    other_sources: usize,
}

#[derive(Default)]
struct Planner {
    candidates: Vec<Candidate>,
    numbers: FxHashMap<Carrier, usize>,
}

pub fn make(program: &Program, reach: &Reach, with_results: bool) -> Plan {
    let mut planner = Planner::default();
    for id in reach.functions() {
        let in_closure = reach.in_closures.contains(&id);
        planner.declare(id, &program.functions[id], in_closure, with_results);
    }
    for id in reach.functions() {
        for block in program.functions[id].blocks.values() {
            planner.note_uses(id, block, program);
        }
    }
    planner.spread_needs();
    planner.rule_out(|candidate| {
        let most = match candidate.carrier {
            Some(Carrier::Result(_)) => MAX_RESULTS,
            _ => MAX_WORDS,
        };
        candidate.needed & !candidate.allowed != 0 || candidate.needed.count_ones() as usize > most
    });
    planner.rule_out_losses();
    for id in reach.functions() {
        planner.limit_parameters(id, &program.functions[id]);
    }
    planner.rule_out(|_| false);
    planner.rule_out_losses();
    let chosen = planner.candidates.iter();
    chosen
        .filter(|candidate| !candidate.is_ruled_out && !candidate.is_new)
        .filter_map(|candidate| Some((candidate.carrier?, candidate.reads())))
        .collect()
}

fn returns(function: &Function) -> bool {
    let mut blocks = function.blocks.values();
    blocks.any(|block| block.end.exit == Exit::Return)
}

impl Candidate {
    fn reads(&self) -> Vec<Op> {
        let fields = (0..u16::BITS).filter(|index| self.needed >> index & 1 == 1);
        let number = self.boxed.filter(|_| self.needed & NUMBER != 0);
        let number = number.map(|kind| kind.unbox().into());
        fields.map(Op::Field).chain(number).collect()
    }

    fn words(&self) -> usize {
        let words = |read| match read {
            Op::Basic(unbox) => Operation::result(unbox).slots(),
            _ => 1,
        };
        self.reads().into_iter().map(words).sum()
    }
}

impl Planner {
    fn add(&mut self, carrier: Carrier, candidate: Candidate) {
        self.numbers.insert(carrier, self.candidates.len());
        self.candidates.push(Candidate {
            carrier: Some(carrier),
            ..candidate
        });
    }

    fn add_var(&mut self, id: FunctionId, var: Var, variable: Variable, other_sources: usize) {
        let Variable { boxed, .. } = variable;
        let allowed = u32::from(variable.readable_fields) | boxed.map_or(0, |_| NUMBER);
        if allowed != 0 {
            let candidate = Candidate {
                boxed,
                allowed,
                other_sources,
                ..Candidate::default()
            };
            self.add(Carrier::Var(id, var), candidate);
        }
    }

    fn declare(
        &mut self,
        id: FunctionId,
        function: &Function,
        in_closure: bool,
        with_results: bool,
    ) {
        if with_results && !in_closure {
            // The variables that get the result tell which fields it has.
            let result = Candidate {
                allowed: !NUMBER,
                ..Candidate::default()
            };
            self.add(Carrier::Result(id), result);
        }
        let ends = function.blocks.values().map(|block| &block.end);
        let jumps = ends.filter(|end| end.exit == Exit::Jump);
        let joins: rustc_hash::FxHashSet<_> = jumps.map(|end| end.targets[0]).collect();
        for (label, block) in &function.blocks {
            // A closure gets itself whole, and its wrapper has to read the others.
            let is_wrapped = usize::from(label == ENTRY && in_closure);
            if label == ENTRY || joins.contains(&label) {
                for &param in &block.params[..block.params.len().saturating_sub(is_wrapped)] {
                    self.add_var(id, param, function.vars[param], is_wrapped);
                }
            }
            for (index, instr) in block.instrs.iter().enumerate() {
                let boxed = Boxed::made_by(instr.op, &instr.args).map(|(kind, _)| kind);
                let is_block = matches!(instr.op, Op::Block(tag) if tag != tag::FLOAT_ARRAY);
                if is_block || boxed.is_some() {
                    let new = Candidate {
                        boxed,
                        allowed: u32::MAX,
                        is_new: true,
                        ..Candidate::default()
                    };
                    self.add(Carrier::Var(id, instr.result), new);
                } else if matches!(instr.op, Op::Call(_))
                    && with_results
                    && !block.is_tail_call(index)
                {
                    self.add_var(id, instr.result, function.vars[instr.result], 0);
                }
            }
        }
    }

    fn number(&self, carrier: Option<Carrier>) -> Option<usize> {
        self.numbers.get(&carrier?).copied()
    }

    /// Notes that a block goes from one carrier to another. `None` is anything else.
    fn pass(&mut self, from: Option<Carrier>, to: Option<Carrier>) {
        match (self.number(from), self.number(to)) {
            (Some(from), Some(to)) => self.candidates[to].sources.push(from),
            (Some(from), None) => self.candidates[from].is_ruled_out = true,
            (None, Some(to)) => self.candidates[to].other_sources += usize::from(from.is_some()),
            (None, None) => {}
        }
    }

    /// Notes that two carriers must be unpacked alike, or not at all.
    fn tie(&mut self, a: Option<Carrier>, b: Option<Carrier>) {
        self.pass(a, b);
        self.pass(b, a);
    }

    fn note_uses(&mut self, id: FunctionId, block: &Block, program: &Program) {
        let carrier = |operand: Operand| Some(Carrier::Var(id, operand.var()?));
        let own_result = Some(Carrier::Result(id));
        for (index, instr) in block.instrs.iter().enumerate() {
            let is_tail = block.is_tail_call(index);
            if let Op::Call(callee) = instr.op {
                let function = &program.functions[callee];
                for (&arg, &param) in instr.args.iter().zip(function.params()) {
                    self.pass(carrier(arg), Some(Carrier::Var(callee, param)));
                }
                let result = Some(Carrier::Result(callee));
                if !is_tail {
                    self.tie(result, carrier(instr.result.into()));
                } else if self.number(own_result).or(self.number(result)).is_some()
                    && returns(function)
                {
                    self.tie(result, own_result);
                }
            } else if !self.note_read(id, instr) {
                let args = instr.args.iter();
                args.for_each(|&arg| self.pass(carrier(arg), None));
                self.pass(own_result.filter(|_| is_tail), None);
            }
        }
        for (index, &arg) in block.end.args.iter().enumerate() {
            let to = match block.end.exit {
                Exit::Jump => {
                    let target = &program.functions[id].blocks[block.end.targets[0]];
                    Some(Carrier::Var(id, target.params[index]))
                }
                Exit::Return if block.tail_call().is_some() => continue,
                Exit::Return => own_result,
                _ => None,
            };
            self.pass(carrier(arg), to);
        }
    }

    /// Tells whether the instruction only reads a part of a candidate.
    fn note_read(&mut self, id: FunctionId, instr: &Instr) -> bool {
        let var = instr.args.first().and_then(|arg| arg.var());
        let Some(number) = self.number(var.map(|var| Carrier::Var(id, var))) else {
            return false;
        };
        let candidate = &mut self.candidates[number];
        candidate.needed |= match instr.op {
            Op::Field(index @ ..u16::BITS) => 1 << index,
            op if candidate
                .boxed
                .is_some_and(|kind| op == kind.unbox().into()) =>
            {
                NUMBER
            }
            _ => return false,
        };
        true
    }

    fn spread_needs(&mut self) {
        let mut pending: Vec<_> = (0..self.candidates.len()).collect();
        while let Some(number) = pending.pop() {
            let needed = self.candidates[number].needed;
            for index in 0..self.candidates[number].sources.len() {
                let source = self.candidates[number].sources[index];
                if needed & !self.candidates[source].needed != 0 {
                    self.candidates[source].needed |= needed;
                    pending.push(source);
                }
            }
        }
    }

    /// Rules out the candidates that `fails`, and all that lead to one which is ruled out.
    fn rule_out(&mut self, fails: impl Fn(&Candidate) -> bool) {
        let mut pending = Vec::new();
        for (number, candidate) in self.candidates.iter_mut().enumerate() {
            candidate.is_ruled_out |= fails(candidate);
            pending.extend(candidate.is_ruled_out.then_some(number));
        }
        while let Some(number) = pending.pop() {
            for source in std::mem::take(&mut self.candidates[number].sources) {
                if !std::mem::replace(&mut self.candidates[source].is_ruled_out, true) {
                    pending.push(source);
                }
            }
        }
    }

    /// Rules out the webs that save no allocation, or add reads in many more places than they save one.
    fn rule_out_losses(&mut self) {
        let count = self.candidates.len();
        let (mut webs, mut readers) = (UnionFind::<usize>::new(count), vec![0; count]);
        for (number, candidate) in self.candidates.iter().enumerate() {
            readers[number] = candidate.other_sources;
            for &source in &candidate.sources {
                match self.candidates[source].is_ruled_out {
                    true => readers[number] += 1,
                    false => _ = webs.union(number, source),
                }
            }
        }
        let mut balances = vec![(0, 0); count];
        for (number, candidate) in self.candidates.iter().enumerate() {
            let (saved, added) = &mut balances[webs.find_mut(number)];
            *saved += usize::from(candidate.is_new);
            *added += readers[number];
        }
        for (number, candidate) in self.candidates.iter_mut().enumerate() {
            let (saved, added) = balances[webs.find_mut(number)];
            candidate.is_ruled_out |= saved == 0 || added > 3 * saved;
        }
    }

    /// Rules out the parameters that would make a function's calls too long.
    fn limit_parameters(&mut self, id: FunctionId, function: &Function) {
        let slots = |&param: &Var| function.vars[param].repr.slots();
        let mut words: usize = function.params().iter().map(slots).sum();
        for &param in function.params() {
            let Some(number) = self.number(Some(Carrier::Var(id, param))) else {
                continue;
            };
            let candidate = &self.candidates[number];
            let is_new = |&source: &usize| self.candidates[source].is_new;
            let most = match candidate.sources.iter().all(is_new) {
                true => MAX_WORDS,
                false => MAX_FORWARDED_WORDS,
            };
            let grown = words - 1 + candidate.words();
            if candidate.is_ruled_out || grown > most.max(words) {
                self.candidates[number].is_ruled_out = true;
            } else {
                words = grown;
            }
        }
    }
}
