//! Turns a `raise` that the same function catches into a jump, and narrows each `try` to the part
//! of its body that can raise something which the handler would catch.
//!
//! A jump leaves no backtrace, so it is made only where the exception is sure to go no further. It
//! leads to the handler's tests, which are left for [`thread`](super::thread) to skip.
//!
//! What leaves a `try` is code whose exceptions the handler would only pass on, `Out_of_memory` and
//! `Stack_overflow` included. No call ever does, so no call becomes a tail call.

use crate::ir::{Operation::*, *};
use crate::read::RaiseKind;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::layout::Predefined;
use ocaml_riot_vm::Effect;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most blocks that are followed to learn what a handler does.
const MAX_BLOCKS: usize = 200;
/// The most places that are tried for the start of a `try`.
const MAX_ATTEMPTS: usize = 8;

pub fn run(function: &mut Function, program: &Program) -> bool {
    let mut blocks = function.blocks.values();
    blocks.any(|block| block.end.exit == Exit::Try)
        && (raise_by_jumping(function, program) || narrow_tries(function, program))
}

/// What a handler does with an exception.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// It may look at it, but neither keeps it nor raises it again.
    Caught,
    /// It does nothing but find that no case matches.
    Passed,
    Unknown,
}

struct Judge<'a> {
    function: &'a Function,
    program: &'a Program,
    graph: Graph,
    /// The fields of each block that the function makes.
    made: FxHashMap<Var, &'a [Operand]>,
}

impl<'a> Judge<'a> {
    fn new(function: &'a Function, program: &'a Program) -> Self {
        let instrs = function.instrs();
        let made = instrs.filter(|instr| matches!(instr.op, Op::Block(_)));
        Self {
            function,
            program,
            graph: Graph::new(function),
            made: made.map(|new| (new.result, &new.args[..])).collect(),
        }
    }

    fn fields(&self, block: Operand) -> Option<&'a [Operand]> {
        match block {
            Operand::Object(id) => Some(self.program.objects[id].content.fields()),
            _ => self.made.get(&block.var()?).copied(),
        }
    }

    /// Follows the tests of `handler` for as long as `exception` decides them.
    fn fate(&self, handler: Label, exception: Operand) -> Fate {
        let (mut label, blocks) = (handler, &self.function.blocks);
        let mut holders = vec![(handler, blocks[handler].params[0])];
        let mut known = FxHashMap::from_iter([(holders[0].1, exception)]);
        for _ in 0..MAX_BLOCKS {
            let Block { instrs, end, .. } = &blocks[label];
            let is_idle = |instr: &Instr| match instr.op {
                Op::Basic(operation) => matches!(operation, field | eq | not),
                op => matches!(op, Op::Field(_)),
            };
            if !instrs.iter().all(is_idle) {
                break;
            }
            for instr in instrs {
                let args = instr.args.iter().map(|&arg| value(&known, arg));
                if let Some(result) = self.evaluate(instr, &args.collect::<Operands>(), exception) {
                    known.insert(instr.result, result);
                }
            }
            let first = end.args.first().map(|&arg| value(&known, arg));
            let next = match (end.exit, first) {
                (Exit::Branch, Some(Operand::Int(truth))) => end.targets[usize::from(truth == 0)],
                (Exit::Jump, _) => end.targets[0],
                // One that the program wrote has a line, and shows in backtraces.
                (Exit::Raise(RaiseKind::Reraise), Some(raised))
                    if raised == exception && self.program.locations[end.at].line == 0 =>
                {
                    return Fate::Passed;
                }
                _ => break,
            };
            if self.graph.is_loop_header(next) {
                break;
            }
            for (&arg, &param) in end.args.iter().zip(&blocks[next].params) {
                if holders.iter().any(|&(_, var)| arg == var.into()) {
                    holders.push((next, param));
                    known.insert(param, exception);
                }
            }
            label = next;
        }
        match self.is_only_read(&holders, label) {
            true => Fate::Caught,
            false => Fate::Unknown,
        }
    }

    fn evaluate(&self, instr: &Instr, args: &[Operand], exception: Operand) -> Option<Operand> {
        let truth = |holds: bool| Some(Operand::Int(holds.into()));
        match (instr.op, args) {
            (Op::Basic(eq), &[a, b]) if a == b => truth(true),
            (Op::Basic(eq), &[Operand::Int(_), Operand::Int(_)]) => truth(false),
            (Op::Basic(eq), &[a, b]) => self.fields(a).and(self.fields(b)).and(truth(false)),
            (Op::Basic(not), &[Operand::Int(int)]) => truth(int == 0),
            // The constructor of an exception never changes.
            (Op::Field(0), &[block]) | (Op::Basic(field), &[block, UNIT]) if block == exception => {
                self.fields(block)?.first().copied()
            }
            _ => None,
        }
    }

    /// Whether from `start` on, these parameters of these blocks are only read and compared.
    fn is_only_read(&self, holders: &[(Label, Var)], start: Label) -> bool {
        let mut pending: Vec<_> = holders.iter().map(|&holder| (holder, start)).collect();
        let mut seen = FxHashSet::default();
        while let Some(((home, var), label)) = pending.pop() {
            if self.graph.common_dominator(home, label) != home || !seen.insert((var, label)) {
                continue;
            }
            let Block { instrs, end, .. } = &self.function.blocks[label];
            let keeps = |instr: &Instr| {
                !matches!(instr.op, Op::Field(_) | Op::Basic(field | eq))
                    && instr.args.contains(&var.into())
            };
            let leaves = end.exit != Exit::Jump && end.args.contains(&var.into());
            if leaves || instrs.iter().any(keeps) || seen.len() > MAX_BLOCKS {
                return false;
            }
            for &target in &end.targets {
                pending.extend((target != home).then_some(((home, var), target)));
                let passed = end.args.iter().zip(&self.function.blocks[target].params);
                let passed = passed.filter(|(arg, _)| **arg == var.into());
                pending.extend(passed.map(|(_, &param)| ((target, param), target)));
            }
        }
        true
    }

    /// Whether the handler of a block may have to see what that raises.
    fn needs_handler(&self, label: Label, handler: Label) -> bool {
        use Predefined::*;
        let KnownObjects {
            exceptions,
            out_of_bounds,
            ..
        } = self.program.known;
        let sees = |exception| self.fate(handler, exception) != Fate::Passed;
        let sees_own = |own: Predefined| sees(Operand::Object(exceptions[own as usize]));
        let sees_exhaustion = || sees_own(OutOfMemory) || sees_own(StackOverflow);
        let may_raise = |instr: &Instr| match instr.op {
            Op::Field(_) | Op::InitField(_) => false,
            Op::Block(_) => sees_exhaustion(),
            Op::Primitive(id) if self.program.primitives[id].effect == Effect::Pure => {
                sees_exhaustion()
            }
            Op::Basic(div | rem) => self.program.has_effect(instr) && sees_own(DivisionByZero),
            Op::Basic(operation) => match operation.class() {
                Class::Check => sees(Operand::Object(out_of_bounds)),
                Class::Allocate => sees_exhaustion(),
                _ => false,
            },
            _ => true,
        };
        let Block { instrs, end, .. } = &self.function.blocks[label];
        instrs.iter().any(may_raise)
            || match end.exit {
                Exit::Raise(_) => sees(end.args[0]),
                exit => exit == Exit::Try,
            }
    }

    /// The lowest block of a `try`'s body at which the `try` may start, for `needy` to be in it.
    /// Also gives the blocks that then are.
    fn lowest_start(&self, handler: Label, mut needy: Label) -> Option<(Label, FxHashSet<Label>)> {
        let graph = &self.graph;
        let first = self.function.blocks[graph.dominator[handler]].end.targets[0];
        for _ in 0..MAX_ATTEMPTS {
            while needy != first
                && (graph.handler[needy] != Some(handler) || graph.is_loop_header(needy))
            {
                needy = graph.dominator[needy];
            }
            (needy != first).then_some(())?;
            let (mut inside, mut pending) = (FxHashSet::default(), vec![needy]);
            while let Some(label) = pending.pop() {
                let end = &self.function.blocks[label].end;
                let leaves = end.exit == Exit::EndTry && graph.handler[label] == Some(handler);
                if inside.insert(label) && !leaves {
                    pending.extend(&end.targets);
                }
            }
            let above = (inside.iter()).fold(needy, |a, &b| graph.common_dominator(a, b));
            if above == needy {
                return Some((needy, inside));
            }
            needy = above;
        }
        None
    }
}

fn value(known: &FxHashMap<Var, Operand>, operand: Operand) -> Operand {
    let value = operand.var().and_then(|var| known.get(&var));
    value.copied().unwrap_or(operand)
}

fn raise_by_jumping(function: &mut Function, program: &Program) -> bool {
    let judge = Judge::new(function, program);
    let caught = |&label: &Label| {
        let End { exit, args, .. } = &function.blocks[label].end;
        let (Exit::Raise(_), Some(innermost)) = (*exit, judge.graph.handler[label]) else {
            return None;
        };
        let mut fates = (judge.graph.handlers(label)).map(|handler| judge.fate(handler, args[0]));
        let is_caught = fates.find(|&fate| fate != Fate::Passed) == Some(Fate::Caught);
        is_caught.then_some((label, innermost))
    };
    let raises: Vec<_> = judge.graph.order.iter().filter_map(caught).collect();
    let mut bodies = FxHashMap::default();
    for &(label, handler) in &raises {
        let End { args, at, .. } = function.blocks[label].end.clone();
        let body = *bodies.entry(handler).or_insert_with(|| {
            let body = function.blocks.push(Block::default());
            (body, function.new_var(Repr::Value))
        });
        let jump = function.blocks.push(Block {
            end: End::jump(body.0, &args, at),
            ..Block::default()
        });
        function.blocks[label].end = End::new(Exit::EndTry, &[], &[jump], at);
    }
    // A handler cannot be jumped to, so its code moves to a block that can.
    for (handler, (body, exception)) in bodies {
        let entry = Block {
            params: vec![exception],
            instrs: Vec::new(),
            end: End::jump(body, &[exception.into()], function.blocks[handler].end.at),
        };
        function.blocks[body] = std::mem::replace(&mut function.blocks[handler], entry);
    }
    !raises.is_empty()
}

fn narrow_tries(function: &mut Function, program: &Program) -> bool {
    let judge = Judge::new(function, program);
    let graph = &judge.graph;
    // For each handler, the block that dominates all which need it, and the blocks that leave it.
    let mut needs = SecondaryMap::<Label, (Option<Label>, Vec<Label>)>::new();
    for &label in &graph.order {
        if let Some(handler) = graph.handler[label] {
            let (needy, exits) = &mut needs[handler];
            if judge.needs_handler(label, handler) {
                *needy = Some(needy.map_or(label, |other| graph.common_dominator(label, other)));
            }
            exits.extend((function.blocks[label].end.exit == Exit::EndTry).then_some(label));
        }
    }
    let (mut opened, mut starts) = (Vec::new(), Vec::new());
    for &label in &graph.order {
        let end = &function.blocks[label].end;
        if end.exit != Exit::Try {
            continue;
        }
        let handler = end.targets[1];
        let (needy, mut exits) = std::mem::take(&mut needs[handler]);
        if let Some(needy) = needy {
            let Some((start, inside)) = judge.lowest_start(handler, needy) else {
                continue;
            };
            exits.retain(|exit| !inside.contains(exit));
            if exits.is_empty() {
                continue;
            }
            starts.push((start, handler, end.at));
        }
        opened.extend(exits.into_iter().chain([label]));
    }
    for &label in &opened {
        let end = &mut function.blocks[label].end;
        *end = End::jump(end.targets[0], &[], end.at);
    }
    for (start, handler, at) in starts {
        let mut body = std::mem::take(&mut function.blocks[start]);
        function.blocks[start].params = std::mem::take(&mut body.params);
        let body = function.blocks.push(body);
        function.blocks[start].end = End::new(Exit::Try, &[], &[body, handler], at);
    }
    !opened.is_empty()
}
