//! The measure of code by which passes keep to their budgets.

use crate::ir::*;

/// Roughly half the bytes that a function takes.
pub fn size(function: &Function) -> usize {
    let instr = |instr: &Instr| match instr.op {
        Op::Basic(
            Operation::eq | Operation::lt | Operation::below | Operation::not | Operation::is_int,
        ) => 0,
        Op::Basic(operation)
            if operation.class() == Class::Check
                || operation.result() != Repr::Value && operation.class() == Class::Load =>
        {
            1
        }
        Op::Basic(_) | Op::Field(_) => 2,
        _ => 3 + instr.args.len() / 2,
    };
    let end = |end: &End| {
        if end.exit == Exit::Return {
            0
        } else {
            end.targets.len().max(1)
        }
    };
    function
        .blocks
        .values()
        .map(|block| block.instrs.iter().map(instr).sum::<usize>() + end(&block.end))
        .sum()
}
