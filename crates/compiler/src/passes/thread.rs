//! Copies a small block that ends in a test into the predecessors that decide the test, so that
//! folding can take them straight to its outcome. That is how an `option` which is made and then
//! matched disappears. A block that only returns is copied too, which keeps calls in tail position.

use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_INSTRS: usize = 3;

pub fn run(function: &mut Function) -> bool {
    let graph = Graph::new(function);
    let mut ops = SecondaryMap::<Var, Option<Op>>::new();
    for instr in function.instrs() {
        ops[instr.result] = Some(instr.op);
    }

    // No block is both copied and copied into, so each copy is of the original.
    let (mut plans, mut busy) = (Vec::new(), FxHashSet::default());
    for &label in graph
        .order
        .iter()
        .filter(|&&label| graph.predecessors[label].len() > 1 && !graph.is_loop_header(label))
    {
        let block = &function.blocks[label];
        let is_small = block.instrs.len() <= MAX_INSTRS
            && block
                .instrs
                .iter()
                .all(|instr| matches!(instr.op, Op::Basic(_) | Op::Field(_)));
        let gains = |from: &Label| {
            let end = &function.blocks[*from].end;
            end.exit == Exit::Jump
                && !busy.contains(from)
                && is_small
                && decides(block, &end.args, &ops)
        };
        let sources: Vec<_> = graph.predecessors[label]
            .iter()
            .copied()
            .filter(gains)
            .collect();
        if !sources.is_empty() {
            busy.insert(label);
            plans.push((label, sources));
        }
    }
    if plans.is_empty() {
        return false;
    }

    pass_through_cells(function, &busy);
    for (label, sources) in plans {
        for from in sources {
            let mut copy = function.blocks[label].clone();
            let mut renamed: FxHashMap<_, _> = copy
                .params
                .iter()
                .copied()
                .zip(function.blocks[from].end.args.clone())
                .collect();
            for instr in &mut copy.instrs {
                let fresh = function.vars.push(function.vars[instr.result]);
                renamed.insert(std::mem::replace(&mut instr.result, fresh), fresh.into());
            }
            for operand in copy.operands_mut() {
                *operand = operand
                    .var()
                    .and_then(|var| renamed.get(&var).copied())
                    .unwrap_or(*operand);
            }
            function.blocks[from].instrs.append(&mut copy.instrs);
            function.blocks[from].end = copy.end;
        }
    }
    cells::promote(function);
    true
}

/// Whether the end of `block` gains from being reached with these arguments.
fn decides(block: &Block, args: &[Operand], ops: &SecondaryMap<Var, Option<Op>>) -> bool {
    let op = |arg: Operand| ops[arg.var()?];
    let given = |operand: Operand| {
        block
            .params
            .iter()
            .position(|&param| operand == param.into())
            .map(|index| args[index])
    };
    match block.end.exit {
        Exit::Return => return block.instrs.is_empty(),
        Exit::Branch | Exit::Switch(_) => {}
        _ => return false,
    }
    let is_comparison = |arg| {
        matches!(
            op(arg),
            Some(Op::Basic(
                Operation::eq
                    | Operation::lt
                    | Operation::below
                    | Operation::not
                    | Operation::order
            ))
        )
    };
    let mut known: Vec<Operand> = Vec::new();
    let is_known = |operand: Operand, known: &[Operand]| {
        operand.is_constant()
            || known.contains(&operand)
            || given(operand).is_some_and(|arg| {
                arg.is_constant() || is_comparison(arg) || matches!(op(arg), Some(Op::Block(_)))
            })
    };
    for instr in &block.instrs {
        let is_pure = matches!(instr.op, Op::Basic(operation) if operation.class() == Class::Pure);
        // A handler tests the first field of an exception.
        let reads_argument = Access::of(instr).is_some_and(|access| access.stored.is_none())
            && given(instr.args[0]).is_some();
        if (is_pure || reads_argument) && instr.args.iter().all(|&arg| is_known(arg, &known)) {
            known.push(instr.result.into());
        }
    }
    is_known(block.end.args[0], &known)
}

/// Makes what the given blocks define reach other blocks through cells, so that it can have several definitions.
fn pass_through_cells(function: &mut Function, copied: &FxHashSet<Label>) {
    let mut homes = SecondaryMap::<Var, Option<Label>>::new();
    for &label in copied.iter() {
        for var in function.blocks[label].definitions() {
            homes[var] = Some(label);
        }
    }
    let mut cells = SecondaryMap::<Var, Option<Var>>::new();
    for label in function.blocks.keys() {
        let (mut block, mut instrs) = (std::mem::take(&mut function.blocks[label]), Vec::new());
        let (at, mut fetched) = (block.end.at, FxHashMap::default());
        for operand in block.operands_mut() {
            if let Some(var) = operand
                .var()
                .filter(|&var| homes[var].is_some_and(|home| home != label))
            {
                let cell =
                    *cells[var].get_or_insert_with(|| function.vars.push(function.vars[var]));
                *operand = *fetched
                    .entry(var)
                    .or_insert_with(|| function.emit(&mut instrs, Op::Fetch(cell), &[], at));
            }
        }
        block.instrs.splice(..0, instrs);
        function.blocks[label] = block;
    }
    for (var, cell) in cells.iter() {
        if let (Some(home), Some(cell)) = (homes[var], cell) {
            let assign = function.instr(
                Repr::Nothing,
                Op::Assign(*cell),
                &[var.into()],
                function.blocks[home].end.at,
            );
            function.blocks[home].instrs.push(assign);
        }
    }
}
