//! Saves calls in recursive functions, which the inliner leaves alone.
//!
//! Half the calls of a function that recurses twice end at once, in a base case. So its *guard*, the
//! tests for those, is inlined at its calls. A small function is also inlined in itself, once.
//!
//! Both are inlining, so a recursion without end still overflows the stack. A guard has no effect,
//! so it does not matter that the function may test again.

use super::inline::splice;
use super::simplify::simplify;
use super::size::size;
use crate::ir::*;
use crate::options::Enabled;
use cranelift_entity::SecondaryMap;
use ocaml_riot_vm::Effect;
use rustc_hash::FxHashSet;

/// How much all the copies of one guard, or of one function, may take, as [`size`] counts.
const MAX_GROWTH: usize = 64;
/// The most tests in a guard that the function then leaves out. Otherwise a guard has one.
const MAX_TESTS: usize = 3;

pub fn run(program: &mut Program, enabled: Enabled) {
    program.prune();
    let reach = Reach::of(program);
    let sizes = reach.functions().map(|id| size(&program.functions[id]));
    let mut budget = 150 + sizes.sum::<usize>() / 20;
    let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
    for id in reach.functions() {
        (program.functions[id].callees()).for_each(|callee| callers[callee].push(id));
    }
    let mut functions: Vec<_> = reach
        .functions()
        .filter(|&id| program.calls_itself(id) && computes(&program.functions[id], program))
        .collect();
    functions.sort_by_key(|&id| size(&program.functions[id]));
    let mut spend = |growth: usize| {
        let fits = growth <= MAX_GROWTH.min(budget);
        budget -= if fits { growth } else { 0 };
        fits
    };
    for &id in &functions {
        let function = &program.functions[id];
        let own_calls = vec![id; function.callees().filter(|&callee| callee == id).count()];
        let is_private = !reach.in_closures.contains(&id)
            && callers[id].len() <= own_calls.len() + 3
            && function.blocks[ENTRY].end.exit != Exit::Jump;
        let (mut sites, tests) = match is_private {
            true => (callers[id].clone(), MAX_TESTS),
            false => (own_calls, 1),
        };
        if branches_out(function, id)
            && let Some(guard) = Guard::of(function, program, tests)
            && let copy = guard.function(id, program)
            && spend(size(&copy).saturating_sub(5) * sites.len())
        {
            if is_private {
                guard.leave_out(&mut program.functions[id]);
            }
            sites.dedup();
            inline_at(&sites, id, copy, true, program, enabled);
        }
    }
    for id in functions {
        let function = &program.functions[id];
        if spend(size(function) * function.callees().filter(|&callee| callee == id).count()) {
            inline_at(&[id], id, function.clone(), false, program, enabled);
        }
    }
}

/// Whether a function may be worth growing: it has a base case, and neither waits for the world
/// nor catches exceptions.
fn computes(function: &Function, program: &Program) -> bool {
    let waits = |instr: &Instr| match instr.op {
        Op::Primitive(id) => program.primitives[id].effect == Effect::World,
        op => matches!(op, Op::Effect(_)),
    };
    let mut blocks = function.blocks.values();
    blocks.len() > 1
        && !function.instrs().any(waits)
        && blocks.all(|block| block.end.exit != Exit::Try)
}

/// Whether one call of a function may make several of itself.
fn branches_out(function: &Function, id: FunctionId) -> bool {
    let graph = Graph::new(function);
    let loops = graph.loops();
    let mut calls_so_far = SecondaryMap::<Label, usize>::new();
    graph.order.iter().any(|&label| {
        let instrs = function.blocks[label].instrs.iter();
        let own = instrs.filter(|instr| instr.op == Op::Call(id)).count();
        let before = graph.predecessors[label].iter();
        calls_so_far[label] = own + before.map(|&from| calls_so_far[from]).max().unwrap_or(0);
        calls_so_far[label] > 1 || own > 0 && !loops[label].is_empty()
    })
}

/// The blocks of a function that lead from its entry to a return, by tests alone.
struct Guard {
    graph: Graph,
    blocks: FxHashSet<Label>,
}

impl Guard {
    fn of(function: &Function, program: &Program, tests: usize) -> Option<Self> {
        let mut guard = Self {
            graph: Graph::new(function),
            blocks: FxHashSet::default(),
        };
        let is_found = guard.explore(function, program, ENTRY, tests);
        is_found.then_some(guard)
    }

    /// Adds a block if it leads to a return within so many tests, and tells whether it does.
    fn explore(
        &mut self,
        function: &Function,
        program: &Program,
        label: Label,
        tests: usize,
    ) -> bool {
        let Block { instrs, end, .. } = &function.blocks[label];
        let may_repeat = |instr: &Instr| match instr.op {
            Op::Basic(operation) => operation.class() != Class::Allocate,
            op => matches!(op, Op::Field(_)),
        };
        if instrs.len() > 3 || instrs.iter().any(|instr| program.has_effect(instr)) {
            return false;
        }
        let tests = match end.exit {
            Exit::Return => Some(tests),
            _ if !instrs.iter().all(may_repeat) => None,
            Exit::Jump if label == ENTRY => Some(tests),
            Exit::Branch | Exit::Switch(_) => tests.checked_sub(1),
            _ => None,
        };
        let Some(tests) = tests else {
            return false;
        };
        let mut returns = end.exit == Exit::Return;
        for target in FxHashSet::from_iter(end.targets.iter().copied()) {
            returns |= self.graph.rank[target] > self.graph.rank[label]
                && self.explore(function, program, target, tests);
        }
        self.blocks.extend(returns.then_some(label));
        returns
    }

    /// A function that does what the guard does, and otherwise ends in a call of the whole.
    fn function(&self, id: FunctionId, program: &Program) -> Function {
        let mut copy = program.functions[id].clone();
        let params: Vec<_> = copy.params().iter().map(|&param| param.into()).collect();
        let call = copy.instr(Repr::Value, Op::Call(id), &params, Place::default());
        let otherwise = copy.blocks.push(Block {
            params: Vec::new(),
            end: End::new(Exit::Return, &[call.result.into()], &[], call.at),
            instrs: vec![call],
        });
        for &label in &self.blocks {
            for target in &mut copy.blocks[label].end.targets {
                if !self.has_edge(label, *target) {
                    *target = otherwise;
                }
            }
        }
        clean(&mut copy, program);
        copy
    }

    fn has_edge(&self, from: Label, to: Label) -> bool {
        self.blocks.contains(&to) && self.graph.rank[to] > self.graph.rank[from]
    }

    /// Takes the guard's ways out from a function all of whose calls have it.
    fn leave_out(&self, function: &mut Function) {
        // The blocks that run only as they have just run in the guard.
        let mut repeated = FxHashSet::default();
        for &label in &self.graph.order {
            let mut before = self.graph.predecessors[label].iter();
            if !self.blocks.contains(&label) || !before.all(|from| repeated.contains(from)) {
                continue;
            }
            repeated.insert(label);
            let mut targets = function.blocks[label].end.targets.clone();
            let is_way_out = |target: Label| {
                self.has_edge(label, target) && function.blocks[target].end.exit == Exit::Return
            };
            if let Some(onward) = targets.iter().copied().find(|&target| !is_way_out(target)) {
                let ways_out = targets.iter_mut().filter(|target| is_way_out(**target));
                ways_out.for_each(|target| *target = onward);
            }
            function.blocks[label].end.targets = targets;
        }
    }
}

/// Inlines `body` at the calls of `callee` in the `callers`.
fn inline_at(
    callers: &[FunctionId],
    callee: FunctionId,
    body: Function,
    is_guard: bool,
    program: &mut Program,
    enabled: Enabled,
) {
    let body = program.functions.push(body);
    for &id in callers {
        program.with_function(id, |function, program| {
            for label in function.blocks.keys() {
                for index in (0..function.blocks[label].instrs.len()).rev() {
                    let Instr { op, at, .. } = function.blocks[label].instrs[index];
                    if op != Op::Call(callee) {
                        continue;
                    }
                    // The first new block is the rest of the caller's.
                    let copied = function.blocks.len() + 1;
                    splice(function, label, index, body, program);
                    // A backtrace shows the call where the program makes it.
                    let blocks = function.blocks.values_mut().skip(copied);
                    let calls = blocks.flat_map(|block| &mut block.instrs);
                    for call in calls.filter(|instr| is_guard && instr.op == op) {
                        call.at = at;
                    }
                }
            }
            simplify(function, id, program, enabled, false);
        });
    }
    program.functions[body] = Function::default();
}
