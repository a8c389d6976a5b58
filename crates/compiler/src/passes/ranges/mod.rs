//! Removes the bounds checks and the comparisons that the tests on the way to them make needless,
//! and divides by shifting what cannot be negative.

mod prover;

use crate::ir::{Operand::Int, Operation::*, *};
use prover::{Point, Prover, Term};
use rustc_hash::FxHashMap;

pub fn run(function: &mut Function, program: &Program) -> bool {
    if program.reshapes_blocks {
        return false;
    }
    let mut prover = Prover::new(function, program);
    let (mut values, mut cheaper) = (FxHashMap::default(), Vec::new());
    for (label, block) in &function.blocks {
        for (index, instr) in block.instrs.iter().enumerate() {
            let (Op::Basic(operation), &[a, b, ref rest @ ..]) = (instr.op, &instr.args[..]) else {
                continue;
            };
            let point = Point { label, index };
            let [left, right] = [a, b].map(|operand| prover.term(operand));
            match (operation, b) {
                (lt, _) if prover.proves(left, right.plus(-1), point) => {
                    values.insert(instr.result, Int(1));
                }
                (lt, _) if prover.proves(right, left, point) => {
                    values.insert(instr.result, Int(0));
                }
                (div | rem, Int(divisor @ 2..))
                    if divisor.count_ones() == 1 && prover.proves(Term::ZERO, left, point) =>
                {
                    cheaper.push(match operation {
                        div => (point, lsr, Int(divisor.trailing_zeros() as i32)),
                        _ => (point, and, Int(divisor - 1)),
                    });
                }
                _ => {
                    if let Some(last) = prover.last_index(operation, a, rest)
                        && prover.proves(right, last, point)
                        && prover.proves(Term::ZERO, right, point)
                    {
                        values.insert(instr.result, b);
                    }
                }
            }
        }
    }
    for &(Point { label, index }, operation, operand) in &cheaper {
        let instr = &mut function.blocks[label].instrs[index];
        (instr.op, instr.args[1]) = (operation.into(), operand);
    }
    for block in function.blocks.values_mut() {
        (block.instrs).retain(|instr| !values.contains_key(&instr.result));
    }
    function.substitute(&values);
    !values.is_empty() || !cheaper.is_empty()
}
