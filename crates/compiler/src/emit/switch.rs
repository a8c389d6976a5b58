//! Lowers a switch: to a branch if it has two outcomes, and to several switches if it is long.

use crate::ir::{Operand::Int, Operation::*, *};

/// The most entries in a table. An entry takes two bytes and reaches 32 KB, and a target beyond
/// that needs a far jump of five bytes after the table. So more than 4,680 could never do.
const MAX_ENTRIES: usize = 4000;

/// Lowers the end of block `label`, if that is a switch.
pub fn lower(function: &mut Function, label: Label) {
    let block = &mut function.blocks[label];
    let Exit::Switch(ints) = block.end.exit else {
        return;
    };
    let mut instrs = std::mem::take(&mut block.instrs);
    let (mut end, ints) = (std::mem::take(&mut block.end), ints as usize);
    // No block has a later tag, so only a forged file has more entries.
    end.targets.truncate(ints + 256);
    let end = match as_branch(function, &mut instrs, &end, ints) {
        Some(branch) => branch,
        None if end.targets.len() > MAX_ENTRIES => halve(function, &mut instrs, &end, ints),
        None => end,
    };
    let block = &mut function.blocks[label];
    (block.instrs, block.end) = (instrs, end);
}

/// The branch for a switch with two outcomes that one test tells apart.
fn as_branch(
    function: &mut Function,
    instrs: &mut Vec<Instr>,
    end: &End,
    ints: usize,
) -> Option<End> {
    let mut emit = |operation, args: &[Operand]| function.emit(instrs, operation, args, end.at);
    let value = end.args[0];
    let mut runs = end.targets.chunk_by(|a, b| a == b);
    let (Some(first), Some(second), None) = (runs.next(), runs.next(), runs.next()) else {
        return None;
    };
    let (boundary, mut targets) = (first.len(), [first[0], second[0]]);
    let condition = match () {
        () if boundary == 1 && ints >= 1 => {
            targets.swap(0, 1);
            value
        }
        () if boundary == ints => emit(is_int, &[value]),
        () if ints == end.targets.len() => emit(lt, &[value, Int(boundary as i32)]),
        () if ints == 0 => {
            let tag = emit(block_tag, &[value]);
            match (first.len(), second.len()) {
                (1, _) => emit(eq, &[tag, Int(0)]),
                (_, 1) => {
                    targets.swap(0, 1);
                    emit(eq, &[tag, Int(boundary as i32)])
                }
                _ => emit(lt, &[tag, Int(boundary as i32)]),
            }
        }
        () => return None,
    };
    Some(End::new(Exit::Branch, &[condition], &targets, end.at))
}

/// A branch to two shorter switches: for the ints and the tags, or for the low and the high ints.
fn halve(function: &mut Function, instrs: &mut Vec<Instr>, end: &End, ints: usize) -> End {
    let (value, at) = (end.args[0], end.at);
    let has_tags = ints < end.targets.len();
    let (low, high) = end.targets.split_at(if has_tags { ints } else { ints / 2 });
    let mut before_high = Vec::new();
    let (condition, high_value, high_ints) = if has_tags {
        (function.emit(instrs, is_int, &[value], at), value, 0)
    } else {
        let boundary = low.len() as i32;
        (
            function.emit(instrs, lt, &[value, Int(boundary)], at),
            function.emit(&mut before_high, add, &[value, Int(-boundary)], at),
            high.len(),
        )
    };
    let halves = [
        (Vec::new(), value, low.len(), low),
        (before_high, high_value, high_ints, high),
    ];
    let targets = halves.map(|(instrs, value, ints, targets)| {
        let half = function.blocks.push(Block {
            params: Vec::new(),
            instrs,
            end: End::new(Exit::Switch(ints as u32), &[value], targets, at),
        });
        lower(function, half);
        half
    });
    End::new(Exit::Branch, &[condition], &targets, at)
}
