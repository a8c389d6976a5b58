//! Moves what every turn of a loop computes alike to before the loop.
//!
//! Only what has no effect moves, and only if it is safe on any value that its operands may hold
//! there. A field that moves keeps nothing alive that its block did not.

use crate::ir::*;
use cranelift_entity::SecondaryMap;

/// The most results that one loop gets to keep, since each takes a slot or a register.
const MAX_HOISTED: usize = 6;

/// With `has_fibers`, a loop that calls is left alone: each fiber that waits there would keep the results.
pub fn run(function: &mut Function, program: &Program, has_fibers: bool) -> bool {
    let graph = Graph::new(function);
    let loops = graph.loops();
    let mut homes = SecondaryMap::<Var, Label>::new();
    let mut may_wait = SecondaryMap::<Label, bool>::new();
    for (label, block) in &function.blocks {
        block.definitions().for_each(|var| homes[var] = label);
        if has_fibers && block.instrs.iter().any(|instr| instr.op.is_call()) {
            (loops[label].iter()).for_each(|&header| may_wait[header] = true);
        }
    }
    let mut changed = false;
    // Inner loops go first, so that what leaves one can leave the next too.
    for &header in graph.order.iter().rev() {
        let Some((before, turn)) = graph.loop_frame(header) else {
            continue;
        };
        if may_wait[header] || function.blocks[before].end.exit != Exit::Jump {
            continue;
        }
        let mut hoisted = Vec::new();
        for label in turn
            .into_iter()
            .filter(|&label| loops[label] == loops[header])
        {
            // Whether the instruction is sure to run once the loop is entered.
            let mut is_sure = label == header;
            let mut instrs = std::mem::take(&mut function.blocks[label].instrs);
            instrs.retain(|instr| {
                let mut vars = instr.args.iter().filter_map(|arg| arg.var());
                let moves = hoisted.len() < MAX_HOISTED
                    && vars.all(|var| graph.rank[homes[var]] < graph.rank[header])
                    && may_move(instr, is_sure, function, program);
                if moves && !is_sure && matches!(instr.op, Op::Field(_)) {
                    // What is known of the field may hold only for blocks that pass the loop's tests.
                    let field = &mut function.vars[instr.result];
                    (field.is_int, field.boxed, field.readable_fields) = (false, None, 0);
                }
                is_sure &= !program.has_effect(instr);
                if moves {
                    homes[instr.result] = before;
                    hoisted.push(instr.clone());
                }
                !moves
            });
            function.blocks[label].instrs = instrs;
        }
        changed |= !hoisted.is_empty();
        function.blocks[before].instrs.extend(hoisted);
    }
    changed
}

fn may_move(instr: &Instr, is_sure: bool, function: &Function, program: &Program) -> bool {
    use Operation::*;
    let variable = |arg: &Operand| Some(function.vars[arg.var()?]);
    match instr.op {
        // Otherwise a test may be what tells that it has the field, or that the field has its value.
        Op::Field(index @ ..u16::BITS) => {
            variable(&instr.args[0]).is_some_and(|block| block.readable_fields >> index & 1 == 1)
        }
        // A test is part of its branch.
        Op::Basic(eq | lt | below | not | is_int) => false,
        Op::Basic(operation) => match operation.class() {
            Class::Load => is_sure && !program.reshapes_blocks,
            Class::Pure => {
                let mut variables = instr.args.iter().filter_map(variable);
                is_sure || variables.all(|number| number.is_int || number.repr != Repr::Value)
            }
            _ => false,
        },
        _ => false,
    }
}
