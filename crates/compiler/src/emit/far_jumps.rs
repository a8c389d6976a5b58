//! Lets jumps reach targets that lie further away than their 16 bits can say.
//!
//! Such a jump is sent to a `JumpFar` just after it:
//!
//! ```text
//!        IfEq a, b, near
//!        Jump on           only after an instruction that can fall through
//! near:  JumpFar target    one for each distinct target that is too far
//! on:
//! ```

use super::line::{Argument, Line, LineIndex};
use crate::ir::Opcode;
use ocaml_riot_image::Field;
use rustc_hash::{FxHashMap, FxHashSet};

/// Adds far jumps until every target is in reach.
///
/// New lines may push other targets out of reach, so this repeats. It ends, since
/// [`switch`](super::switch) leaves no table too long to reach its own far jumps.
pub fn insert(mut lines: Vec<Line>) -> Vec<Line> {
    loop {
        let offsets = Line::offsets(&lines, 0);
        let far: Vec<_> = (lines.iter().zip(&offsets))
            .map(|(line, &here)| far_targets(line, here, &offsets))
            .collect();
        if far.iter().all(Vec::is_empty) {
            return lines;
        }
        lines = with_far_jumps(&lines, &far);
    }
}

/// The distinct targets that `line`, which starts at the byte `here`, cannot reach.
fn far_targets(line: &Line, here: usize, offsets: &[usize]) -> Vec<LineIndex> {
    // The targets of `Native` are never encoded, and that of `JumpFar` is another kind of field.
    let has_short_targets = line.opcode != Opcode::Native
        && (line.operands.iter()).any(|&(field, _)| field == Field::Target);
    let is_far = |target: LineIndex| offsets[target.0].abs_diff(here) > i16::MAX as usize;
    let mut seen = FxHashSet::default();
    line.targets()
        .filter(|&target| has_short_targets && is_far(target) && seen.insert(target))
        .collect()
}

/// Copies `old`, and follows each line with a far jump to each of its targets in `far`.
fn with_far_jumps(old: &[Line], far: &[Vec<LineIndex>]) -> Vec<Line> {
    let steps_over = |index: usize| old[index].opcode.falls_through() && !far[index].is_empty();
    // The index that each old line gets.
    let (mut new_indices, mut count) = (Vec::new(), 0);
    for (index, targets) in far.iter().enumerate() {
        new_indices.push(LineIndex(count));
        count += 1 + usize::from(steps_over(index)) + targets.len();
    }
    let moved = |LineIndex(old): LineIndex| new_indices[old];

    let mut new = Vec::new();
    for (index, (line, targets)) in old.iter().zip(far).enumerate() {
        let first_far_jump = new.len() + 1 + usize::from(steps_over(index));
        let far_jumps: FxHashMap<_, _> = targets
            .iter()
            .zip((first_far_jump..).map(LineIndex))
            .collect();
        let jump = |opcode, target| Line::new(opcode, [Argument::Target(moved(target))], line.at);
        new.push(
            line.retargeted(|target| far_jumps.get(&target).copied().unwrap_or(moved(target))),
        );
        new.extend(steps_over(index).then(|| jump(Opcode::Jump, LineIndex(index + 1))));
        new.extend(targets.iter().map(|&target| jump(Opcode::JumpFar, target)));
    }
    new
}
