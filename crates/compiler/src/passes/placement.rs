//! Decides where each static object lives.
//!
//! One that is never written goes to flash, and the others to the statics in RAM, which are roots
//! for ever. That is wrong for a block which the program may drop after pointing it at the heap:
//! the first cell of a queue would keep every later one alive. Such blocks are *moved*: the top
//! level builds them in the heap when it starts.

use super::compact::for_each_instr;
use super::simplify::simplify;
use crate::flow::Flow;
use crate::ir::*;
use crate::options::{Enabled, Pass};
use rustc_hash::{FxHashMap, FxHashSet};

/// Has the top level build the `moved` objects in the heap when it starts.
pub fn move_to_heap(program: &mut Program, moved: &FxHashSet<ObjectId>, enabled: Enabled) {
    let (id, reach) = (program.toplevel, Reach::of(program));
    program.with_function(id, |function, program| {
        build_at_start(function, program, &reach, moved);
        simplify(function, id, program, enabled, false);
    });
}

/// Puts what is never written in flash. No pass that makes a block may run after this.
pub fn settle(program: &mut Program, flow: &Flow, enabled: Enabled) {
    if enabled.has(Pass::Flash) {
        for (id, object) in &mut program.objects {
            // An object that the analysis did not get to is not written either.
            object.constant |= !flow.is_written(id);
        }
    }
    if enabled.has(Pass::Types) {
        drop_barriers(program, flow);
    }
}

/// A store of a static object needs no barrier. This comes last, since until now a pass could put
/// a block of the heap in its place.
fn drop_barriers(program: &mut Program, flow: &Flow) {
    for_each_instr(program, flow, |instr, nodes, _| {
        if instr.op == Operation::set_field.into() && !flow.may_be_new(nodes[2]) {
            instr.op = Operation::store_field.into();
        }
    });
}

fn children(program: &Program, id: ObjectId) -> impl Iterator<Item = (usize, ObjectId)> {
    let fields = program.objects[id].content.fields().iter().enumerate();
    fields.filter_map(|(index, field)| Some((index, field.object()?)))
}

/// The objects that belong in the heap: those that only the top level names, and that may be
/// dropped, may come to point into the heap, or hold such an object.
pub fn to_move(program: &Program, flow: &Flow) -> FxHashSet<ObjectId> {
    // A module's values live for ever, and a program that can tell has no other data yet.
    if program.observes_lifetimes {
        return FxHashSet::default();
    }
    let reach = Reach::of(program);
    let is_written = |id, index: usize| {
        !program.objects[id].constant && flow.fields(id).is_some_and(|fields| fields[index].1)
    };

    // What code outside the top level names stays reachable, with all that it holds for good.
    let named = reach
        .functions()
        .filter(|&id| id != program.toplevel)
        .flat_map(|id| program.functions[id].operands());
    let mut pending: Vec<_> = named.filter_map(Operand::object).collect();
    pending.extend(reach.objects().filter(|&id| program.objects[id].constant));
    let effects = program.functions[program.toplevel]
        .instrs()
        .filter(|instr| matches!(instr.op, Op::Effect(_)));
    pending.extend(effects.filter_map(|instr| instr.args.last()?.object()));
    let mut pinned = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if pinned.insert(id) {
            pending.extend(
                children(program, id)
                    .filter(|&(index, _)| !is_written(id, index))
                    .map(|(_, child)| child),
            );
        }
    }

    let mut parents = FxHashMap::<ObjectId, Vec<ObjectId>>::default();
    for id in reach.objects() {
        children(program, id).for_each(|(_, child)| parents.entry(child).or_default().push(id));
    }
    pending.extend(reach.objects().filter(|&id| {
        let fields = flow.fields(id).unwrap_or_default();
        // A ref that only the top level knows may well end up in a variable.
        let is_local_ref = fields.len() == 1 && !parents.contains_key(&id);
        let is_changed = |&(node, written): &_| written && (is_local_ref || flow.may_be_new(node));
        flow.is_droppable(id) || fields.iter().any(is_changed)
    }));
    let mut moved = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if !pinned.contains(&id) && moved.insert(id) {
            pending.extend(parents.get(&id).into_iter().flatten());
        }
    }
    moved
}

fn build_at_start(
    function: &mut Function,
    program: &mut Program,
    reach: &Reach,
    moved: &FxHashSet<ObjectId>,
) {
    let at = function.blocks[ENTRY].end.at;
    let mut instrs = Vec::new();
    let mut blocks = FxHashMap::default();
    let mut entered = FxHashSet::default();
    // The fields that point to a block which is built later, or that belong to a static.
    let mut patches = Vec::new();
    for root in reach.objects() {
        let mut path = vec![(root, false)];
        while let Some((id, is_ready)) = path.pop() {
            let held = children(program, id).filter(|(_, child)| moved.contains(child));
            if !is_ready && entered.insert(id) {
                path.push((id, true));
                path.extend(held.map(|(_, child)| (child, false)));
            } else if is_ready {
                let mut fields = program.objects[id].content.fields().to_vec();
                for (index, child) in held {
                    fields[index] = blocks
                        .get(&child)
                        .copied()
                        .filter(|_| moved.contains(&id))
                        .unwrap_or_else(|| {
                            patches.push((id, index, child));
                            Operand::Undefined
                        });
                }
                if moved.contains(&id) {
                    blocks.insert(
                        id,
                        function.emit(
                            &mut instrs,
                            Op::Block(program.objects[id].content.tag()),
                            &fields,
                            at,
                        ),
                    );
                } else if let Content::Fields(_, old) = &mut program.objects[id].content {
                    *old = fields;
                }
            }
        }
    }
    let has_holes = patches.iter().any(|(id, ..)| !moved.contains(id));
    for (id, index, child) in patches {
        let block = blocks.get(&id).copied().unwrap_or(Operand::Object(id));
        let fill = Op::InitField(index as u32);
        function.emit(&mut instrs, fill, &[block, blocks[&child]], at);
    }
    if has_holes {
        let is_whole = guard_exit_handlers(program);
        let args = [is_whole, UNIT, Operand::Int(1)];
        function.emit(&mut instrs, Operation::store_field, &args, at);
    }
    for operand in function.blocks.values_mut().flat_map(Block::operands_mut) {
        if let Operand::Object(id) = operand {
            *operand = blocks.get(id).copied().unwrap_or(*operand);
        }
    }
    function.blocks[ENTRY].instrs.splice(..0, instrs);
}

/// The arena may be too small for the moved blocks, and then statics lack the fields that lead to
/// them. So until the cell that this gives is set, an exception ends the program without running any of it.
fn guard_exit_handlers(program: &mut Program) -> Operand {
    let is_whole = Operand::Object(program.cell(UNIT));
    let report = Op::Primitive(program.builtin(Role::ReportUncaught));
    program.with_function(program.entry, |function, program| {
        let handler = function.blocks[ENTRY].end.targets[1];
        let mut usual = std::mem::take(&mut function.blocks[handler]);
        let exception = Operand::Var(usual.params[0]);
        function.blocks[handler].params = std::mem::take(&mut usual.params);
        let usual = function.blocks.push(usual);
        let mut builder = Builder {
            function: std::mem::take(function),
            current: handler,
            at: Place::default(),
        };
        let tested = builder.push(Operation::field, &[is_whole, UNIT]);
        let early = builder.block();
        builder.end(Exit::Branch, &[tested], &[usual, early]);
        builder.current = early;
        builder.push(report, &[exception]);
        *function = builder.function;
        clean(function, program);
    });
    is_whole
}
