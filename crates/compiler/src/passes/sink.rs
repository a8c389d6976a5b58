//! Moves an instruction that depends on no memory which can change down toward its uses. Then
//! it runs only on the paths that need it, its result takes a slot for less time, and it can
//! fuse with its user. It never enters a loop, so it runs no more often than it did.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    None,
    /// Into the one branch that uses it. Going further would keep more operands alive than it saves.
    Branch,
    /// Past joins too, since it allocates.
    Block,
    /// To just before its first use, since it has one variable operand.
    Instr,
}

fn freedom(instr: &Instr, program: &Program) -> Freedom {
    match instr.op {
        Op::Basic(Operation::get_any) => Freedom::None,
        _ if program.has_effect(instr) => Freedom::None,
        Op::Block(_) => Freedom::Block,
        Op::Field(_) => Freedom::Instr,
        Op::Basic(operation) => match operation.class() {
            Class::Read => Freedom::None,
            Class::Load if program.reshapes_blocks => Freedom::None,
            Class::Allocate => Freedom::Block,
            _ if instr.args.iter().filter_map(|arg| arg.var()).count() == 1 => Freedom::Instr,
            _ => Freedom::Branch,
        },
        _ => Freedom::None,
    }
}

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
            let freedom = freedom(&instr, program);
            let target = needed_in[instr.result].filter(|_| freedom != Freedom::None);
            let target = target.map_or(label, |target| destination(&graph, label, target, freedom));
            changed |= target != label;
            note(&mut needed_in, &instr.args, target);
            arrivals[target].push(instr);
        }
    }
    for &label in &graph.order {
        let block = &mut function.blocks[label];
        block.instrs = schedule(arrivals[label].drain(..).rev(), &block.end, program);
    }
    changed
}

/// The lowest block on the way from `home` down to `target` that an instruction may move to.
fn destination(graph: &Graph, home: Label, target: Label, freedom: Freedom) -> Label {
    let (mut best, mut label) = (target, target);
    while label != home {
        let above = graph.dominator[label];
        if graph.is_loop_header(label)
            || freedom == Freedom::Branch && graph.only_predecessor(label).is_none()
        {
            best = above;
        }
        label = above;
    }
    best
}

/// Orders a block's instructions so that the freest come just before their first use.
fn schedule(instrs: impl Iterator<Item = Instr>, end: &End, program: &Program) -> Vec<Instr> {
    let (mut order, mut waiting, mut delayed) = (Vec::new(), FxHashMap::default(), Vec::new());
    let release =
        |order: &mut Vec<Instr>, waiting: &mut FxHashMap<Var, Instr>, args: &[Operand]| {
            for &arg in args {
                // Each has one variable operand, so what must come before it is a chain.
                let first = order.len();
                let mut needed = arg.var();
                while let Some(instr) = needed.and_then(|var| waiting.remove(&var)) {
                    needed = instr.args.iter().find_map(|arg| arg.var());
                    order.push(instr);
                }
                order[first..].reverse();
            }
        };
    for instr in instrs {
        if freedom(&instr, program) == Freedom::Instr {
            delayed.push(Operand::Var(instr.result));
            waiting.insert(instr.result, instr);
        } else {
            release(&mut order, &mut waiting, &instr.args);
            order.push(instr);
        }
    }
    // What only later blocks use comes before what this block's end does.
    let mut for_end = Vec::new();
    delayed.retain(|var| !end.args.contains(var));
    release(&mut order, &mut waiting, &delayed);
    release(&mut for_end, &mut waiting, &end.args);
    order.extend(for_end);
    order
}
