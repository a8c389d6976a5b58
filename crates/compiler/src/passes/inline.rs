//! Inlining, callees first.
//!
//! A function with one caller, or no larger than a call, goes unless it is huge. So does one that then sees
//! which closure it applies. Beyond that, code grows only where it may run often, and within a budget.

use super::simplify::simplify;
use super::size::size;
use super::{methods, specialise};
use crate::ir::*;
use crate::options::{Enabled, Pass};
use cranelift_entity::SecondaryMap;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

/// Sizes are as [`size`] counts them.
const MAX_CALLER: usize = 4000;
const MAX_ONLY_CALL: usize = 600;
const MAX_WITH_CLOSURE: usize = 50;
const MAX_IN_LOOP: usize = 40;
const MAX_WHEN_HOT: usize = 20;

#[derive(Clone, Default)]
struct Facts {
    calls: usize,
    in_closure: bool,
    /// Whether it may run many times.
    is_hot: bool,
    is_recursive: bool,
}

struct Inliner<'a> {
    facts: SecondaryMap<FunctionId, Facts>,
    /// The size of each function that has had its turn and can be inlined, and which parameters it applies.
    ready: FxHashMap<FunctionId, (usize, Vec<bool>)>,
    /// How much the program may still grow for speed.
    budget: usize,
    enabled: Enabled<'a>,
}

pub fn run(program: &mut Program, enabled: Enabled, may_grow: bool) -> bool {
    program.prune();
    let reach = Reach::of(program);
    let mut calls = DiGraph::<(), ()>::from_edges(reach.functions().flat_map(|id| {
        program.functions[id]
            .callees()
            .map(move |callee| (id.as_u32(), callee.as_u32()))
    }));
    (calls.node_count()..program.functions.len()).for_each(|_| _ = calls.add_node(()));
    let groups: Vec<Vec<_>> = petgraph::algo::kosaraju_scc(&calls)
        .into_iter()
        .map(|group| {
            group
                .into_iter()
                .map(function_of)
                .filter(|&id| reach.has_function(id))
                .collect()
        })
        .collect();

    let total: usize = reach
        .functions()
        .map(|id| size(&program.functions[id]))
        .sum();
    let may_grow = may_grow && enabled.has(Pass::Expand);
    let budget = if may_grow { 100 + total / 10 } else { 0 };
    let mut inliner = Inliner {
        facts: facts(program, &reach, &groups),
        ready: FxHashMap::default(),
        budget,
        enabled,
    };
    let mut changed = false;
    for id in groups.into_iter().flatten() {
        changed |= program.with_function(id, |function, program| {
            inliner.function(id, function, program)
        });
        let function = &program.functions[id];
        if id != program.toplevel && !program.calls_itself(id) {
            inliner.ready.insert(
                id,
                (
                    size(function),
                    specialise::applied_parameters(function, |_, _| true, |_, _| false),
                ),
            );
        }
    }
    changed
}

fn function_of(node: NodeIndex) -> FunctionId {
    FunctionId::from_u32(node.index() as u32)
}

fn facts(
    program: &Program,
    reach: &Reach,
    groups: &[Vec<FunctionId>],
) -> SecondaryMap<FunctionId, Facts> {
    let mut facts = SecondaryMap::<FunctionId, Facts>::new();
    for group in groups.iter().rev() {
        for &id in group {
            let function = &program.functions[id];
            facts[id].in_closure = reach.in_closures.contains(&id);
            facts[id].is_recursive = group.len() > 1 || program.calls_itself(id);
            facts[id].is_hot |= facts[id].in_closure || facts[id].is_recursive;
            let loops = Graph::new(function).loops();
            for (label, block) in &function.blocks {
                for instr in &block.instrs {
                    if let Op::Call(callee) = instr.op {
                        facts[callee].calls += 1;
                        facts[callee].is_hot |=
                            !block.is_cold() && (facts[id].is_hot || !loops[label].is_empty());
                    }
                }
            }
        }
    }
    facts
}

impl Inliner<'_> {
    fn function(&mut self, id: FunctionId, function: &mut Function, program: &mut Program) -> bool {
        let mut changed = false;
        // Inlining shows closures to the code that applies them, and so makes more calls direct.
        for _ in 0..4 {
            if !self.inline_calls(id, function, program) {
                break;
            }
            changed = true;
            simplify(function, id, program, self.enabled, false);
        }
        changed
    }

    fn inline_calls(
        &mut self,
        id: FunctionId,
        function: &mut Function,
        program: &mut Program,
    ) -> bool {
        let loops = Graph::new(function).loops();
        let closures = specialise::known_closures(function);
        let (mut caller_size, mut changed) = (size(function), false);
        for label in function.blocks.keys() {
            let is_cold = function.blocks[label].is_cold() && id != program.toplevel;
            // From the last call, so that splitting the block leaves the others where they are.
            for index in (0..function.blocks[label].instrs.len()).rev() {
                let call = &function.blocks[label].instrs[index];
                let Op::Call(callee) = call.op else { continue };
                let Some((callee_size, applied)) = self.ready.get(&callee) else {
                    continue;
                };
                let (callee_size, facts) = (*callee_size, &self.facts[callee]);
                let gets_closure = call.args.iter().zip(applied).any(|(&arg, &applied)| {
                    applied && specialise::closure_code(program, &closures, arg).is_some()
                });
                // The analysis keeps the fields of an object apart only if it sees how many there are.
                let shows_more = gets_closure
                    || callee_size <= MAX_WITH_CLOSURE
                        && methods::makes_any_object(&program.functions[callee], program);
                let growth = callee_size.saturating_sub(4 + call.args.len());
                let is_free = growth == 0
                    || facts.calls <= 1
                        && !facts.in_closure
                        && callee_size <= MAX_ONLY_CALL
                        && caller_size + callee_size <= MAX_CALLER;
                let limit = match () {
                    () if is_cold || caller_size > MAX_CALLER => 0,
                    () if !loops[label].is_empty() || self.facts[id].is_recursive => MAX_IN_LOOP,
                    () if self.facts[id].is_hot => MAX_WHEN_HOT,
                    () => 0,
                };
                let is_free = is_free
                    || shows_more && callee_size <= MAX_WITH_CLOSURE && caller_size <= MAX_CALLER;
                if !is_free {
                    if callee_size > limit || growth > self.budget {
                        continue;
                    }
                    self.budget -= growth;
                }
                if facts.calls > 1 || facts.in_closure {
                    for inner in program.functions[callee].callees() {
                        self.facts[inner].calls += 1;
                    }
                }
                self.facts[callee].calls = self.facts[callee].calls.saturating_sub(1);
                splice(function, label, index, callee, program);
                caller_size += callee_size;
                changed = true;
            }
        }
        changed
    }
}

/// Replaces a call by a copy of the callee.
pub(super) fn splice(
    caller: &mut Function,
    label: Label,
    index: usize,
    callee: FunctionId,
    program: &mut Program,
) {
    let Program {
        functions,
        locations,
        ..
    } = program;
    let callee = &functions[callee];
    let block = &mut caller.blocks[label];
    let is_tail = block.is_tail_call(index);
    let instrs = block.instrs.split_off(index + 1);
    let Some(call) = block.instrs.pop() else {
        return;
    };
    let end = std::mem::take(&mut block.end);
    let after = caller.blocks.push(Block {
        params: vec![call.result],
        instrs,
        end,
    });

    let (first_var, first_label) = (caller.vars.len() as u32, caller.blocks.len() as u32);
    let var = |var: Var| Var::from_u32(first_var + var.as_u32());
    let relabel = |label: Label| Label::from_u32(first_label + label.as_u32());
    let mut places = FxHashMap::default();
    let mut place = |at: Place| {
        if is_tail {
            at
        } else {
            inlined(locations, &mut places, at, call.at)
        }
    };
    for &variable in callee.vars.values() {
        caller.vars.push(variable);
    }
    for mut block in callee.blocks.values().cloned() {
        for param in block.params.iter_mut() {
            *param = var(*param);
        }
        for instr in block.instrs.iter_mut() {
            (instr.result, instr.at) = (var(instr.result), place(instr.at));
        }
        for operand in block.operands_mut() {
            *operand = operand.var().map_or(*operand, |old| var(old).into());
        }
        for target in block.end.targets.iter_mut() {
            *target = relabel(*target);
        }
        block.end.at = place(block.end.at);
        if block.end.exit == Exit::Return && !is_tail {
            block.end = End::jump(after, &block.end.args, block.end.at);
        }
        caller.blocks.push(block);
    }
    caller.blocks[label].end = End::jump(relabel(ENTRY), &call.args, call.at);
}

/// The position `at`, in code that is inlined for the call at `call`.
fn inlined(
    locations: &mut cranelift_entity::PrimaryMap<Place, Location>,
    known: &mut FxHashMap<Place, Place>,
    at: Place,
    call: Place,
) -> Place {
    let outward = || std::iter::successors(Some(at), |&inner| locations[inner].inlined_at);
    let call = outward()
        .find_map(|outer| known.get(&outer).copied())
        .unwrap_or(call);
    let chain: Vec<_> = outward()
        .take_while(|outer| !known.contains_key(outer))
        .collect();
    chain.into_iter().rev().fold(call, |outer, inner| {
        *known.entry(inner).or_insert_with(|| {
            locations.push(Location {
                inlined_at: Some(outer),
                ..locations[inner].clone()
            })
        })
    })
}
