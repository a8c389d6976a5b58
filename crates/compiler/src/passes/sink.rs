//! Moves an instruction that depends on no memory which can change down to the one branch that
//! uses it. It never enters a loop, so it runs no more often than it did.

use crate::ir::*;
use cranelift_entity::SecondaryMap;

pub fn run(function: &mut Function, program: &Program) -> bool {
    let graph = Graph::new(function);
    // The nearest block that dominates the uses seen so far.
    let mut needed_in = SecondaryMap::<Var, Option<Label>>::new();
    let note = |needed_in: &mut SecondaryMap<Var, Option<Label>>,
                args: &[Operand],
                label: Label| {
        for var in args.iter().filter_map(|arg| arg.var()) {
            needed_in[var] =
                Some(needed_in[var].map_or(label, |other| graph.common_dominator(label, other)));
        }
    };
    let mut arrivals = SecondaryMap::<Label, Vec<Instr>>::new();
    let mut changed = false;
    for &label in graph.order.iter().rev() {
        note(&mut needed_in, &function.blocks[label].end.args, label);
        for instr in std::mem::take(&mut function.blocks[label].instrs)
            .into_iter()
            .rev()
        {
            let reads_memory = matches!(instr.op, Op::Basic(operation) if operation.class() == Class::Read || operation == Operation::get_any);
            let can_move = matches!(instr.op, Op::Basic(_) | Op::Block(_) | Op::Field(_))
                && !reads_memory
                && !program.has_effect(&instr);
            let target = needed_in[instr.result]
                .filter(|_| can_move)
                .map_or(label, |target| destination(&graph, label, target, instr.op));
            changed |= target != label;
            note(&mut needed_in, &instr.args, target);
            arrivals[target].push(instr);
        }
    }
    for &label in &graph.order {
        function.blocks[label].instrs = arrivals[label].drain(..).rev().collect();
    }
    changed
}

/// The lowest block on the way from `home` down to `target` that is worth moving to.
///
/// Only an allocation goes past a join. Anything else would just keep its operands alive longer,
/// and a field's block with them.
fn destination(graph: &Graph, home: Label, target: Label, op: Op) -> Label {
    let allocates = matches!(op, Op::Block(_))
        || matches!(op, Op::Basic(operation) if operation.class() == Class::Allocate);
    let (mut best, mut label) = (target, target);
    while label != home {
        let above = graph.dominator[label];
        if graph.is_loop_header(label) || !allocates && graph.only_predecessor(label).is_none() {
            best = above;
        }
        label = above;
    }
    best
}
