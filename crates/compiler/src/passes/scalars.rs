//! Keeps the fields of a block in variables, if it is only ever read and written at fixed
//! indices. Local refs, tuples, records and closures that have been inlined go this way.

use crate::ir::*;
use ocaml_riot_image::block::tag;
use rustc_hash::{FxHashMap, FxHashSet};

struct Candidate {
    home: Label,
    tag: u8,
    size: usize,
    accesses: u32,
    reads: Vec<Label>,
    writes: Vec<Label>,
    /// The fields whose values the program may tell from equal ones.
    with_identity: FxHashSet<usize>,
}

pub fn run(function: &mut Function) -> bool {
    let mut candidates = FxHashMap::default();
    let graph = Graph::new(function);
    for &label in &graph.order {
        for instr in &function.blocks[label].instrs {
            if let Op::Block(tag) = instr.op {
                candidates.insert(
                    instr.result,
                    Candidate {
                        home: label,
                        tag,
                        size: instr.args.len(),
                        accesses: 0,
                        reads: Vec::new(),
                        writes: Vec::new(),
                        with_identity: FxHashSet::default(),
                    },
                );
            } else if let Some(access) = Access::of(instr)
                && let Some(candidate) =
                    instr.args[0].var().and_then(|var| candidates.get_mut(&var))
                && access.fits(candidate.tag, candidate.size)
            {
                candidate.accesses += 1;
                if access.stored.is_none() && function.vars[instr.result].has_identity {
                    candidate.with_identity.insert(access.index);
                }
                if access.stored.is_some() {
                    &mut candidate.writes
                } else {
                    &mut candidate.reads
                }
                .push(label);
            }
        }
    }
    let uses = function.use_counts();
    candidates.retain(|&var, candidate| {
        candidate.accesses == uses[var] && !is_seen_by_handler(function, &graph, candidate)
    });
    if candidates.is_empty() {
        return false;
    }

    let mut cells = FxHashMap::<Var, Vec<Var>>::default();
    for &label in &graph.order {
        let mut instrs = Vec::new();
        for instr in std::mem::take(&mut function.blocks[label].instrs) {
            if let Some(candidate) = candidates.get(&instr.result) {
                let repr = if candidate.tag == tag::FLOAT_ARRAY {
                    Repr::Pair
                } else {
                    Repr::Value
                };
                for (index, &first) in instr.args.iter().enumerate() {
                    let cell = function.new_var(repr);
                    function.vars[cell].has_identity = candidate.with_identity.contains(&index);
                    cells.entry(instr.result).or_default().push(cell);
                    function.emit(
                        &mut instrs,
                        Op::Assign(cell),
                        &[if first == Operand::Undefined {
                            UNIT
                        } else {
                            first
                        }],
                        instr.at,
                    );
                }
            } else if let Some((access, cells)) = Access::of(&instr)
                .and_then(|access| Some((access, cells.get(&instr.args[0].var()?)?)))
            {
                let op = if access.stored.is_some() {
                    Op::Assign
                } else {
                    Op::Fetch
                };
                instrs.push(Instr {
                    op: op(cells[access.index]),
                    args: access.stored.into_iter().collect(),
                    ..instr
                });
            } else {
                instrs.push(instr);
            }
        }
        function.blocks[label].instrs = instrs;
    }
    cells::promote(function);
    true
}

/// Whether the block may be written within a `try` and then read after an exception. A
/// variable would be back at its value from before the `try`.
fn is_seen_by_handler(function: &Function, graph: &Graph, candidate: &Candidate) -> bool {
    let mut pending: Vec<_> = candidate
        .writes
        .iter()
        .flat_map(|&label| graph.handlers(label))
        .collect();
    pending.retain(|&handler| !graph.handlers(candidate.home).any(|outer| outer == handler));
    let mut seen = FxHashSet::from_iter([candidate.home]);
    while let Some(label) = pending.pop() {
        if seen.insert(label) {
            if candidate.reads.contains(&label) {
                return true;
            }
            pending.extend(&function.blocks[label].end.targets);
        }
    }
    false
}
