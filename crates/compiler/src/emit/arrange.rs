//! Puts a function's blocks in a row, with as few jumps on its busy paths as it can.

use super::assemble::{Argument, Line};
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use ocaml_riot_image::{Field, Form};
use rustc_hash::FxHashMap;

/// A block's instructions: straight lines, then perhaps a branch, then on to `next`.
#[derive(Clone)]
pub struct Run {
    pub lines: Vec<Line>,
    pub branch: Option<Line>,
    pub next: Option<Label>,
    pub at: Place,
}

fn label_of(target: usize) -> Label {
    Label::from_u32(target as u32)
}

fn line_of(label: Label) -> Argument {
    Argument::Line(label.as_u32() as usize)
}

impl Run {
    fn targets_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.lines
            .iter_mut()
            .chain(&mut self.branch)
            .flat_map(Line::targets_mut)
    }

    fn successors(&self) -> Vec<Label> {
        let arguments = self
            .lines
            .iter()
            .chain(&self.branch)
            .flat_map(Line::arguments);
        let targets = arguments.filter_map(|argument| match argument {
            Argument::Line(target) => Some(label_of(*target)),
            _ => None,
        });
        self.next.into_iter().chain(targets).collect()
    }

    fn taken(&self) -> Option<Label> {
        self.branch.as_ref().and_then(|_| self.successors().pop())
    }

    /// Swaps the two ways out, if there is an instruction for the opposite test.
    fn invert(&mut self) {
        let (Some(taken), Some(next), Some(branch)) = (self.taken(), self.next, &mut self.branch)
        else {
            return;
        };
        let Some((form, tree)) = branch.opcode.computes() else {
            return;
        };
        let wanted = if form == Form::When {
            Form::Unless
        } else {
            Form::When
        };
        let is_opposite = |other: &&Opcode| {
            other.fields() == branch.opcode.fields() && other.computes() == Some((wanted, tree))
        };
        if let Some(&opposite) = Opcode::ALL.iter().find(is_opposite) {
            branch.opcode = opposite;
            for target in branch.targets_mut() {
                *target = next.as_u32() as usize;
            }
            self.next = Some(taken);
        }
    }

    fn is_cold(&self) -> bool {
        self.lines
            .last()
            .is_some_and(|last| matches!(last.opcode, Opcode::Raise | Opcode::Halt))
    }
}

type Runs = PrimaryMap<Label, Run>;

pub fn lines(mut runs: Runs, graph: &Graph) -> Vec<Line> {
    skip_empty(&mut runs);
    let loops = graph.loops();
    for label in runs.keys() {
        fuse_step(&mut runs, label);
    }
    let order = order(&runs, |label| loops[label].len());
    let mut positions = SecondaryMap::<Label, usize>::new();
    for (position, &label) in order.iter().enumerate() {
        positions[label] = position;
    }

    let (mut lines, mut starts) = (Vec::new(), SecondaryMap::<Label, usize>::new());
    for (position, &label) in order.iter().enumerate() {
        let (mut run, follower) = (runs[label].clone(), order.get(position + 1).copied());
        // A copy of a short target saves the jump to it, and puts a loop's test at its bottom.
        if let Some(next) = run
            .next
            .filter(|&next| run.branch.is_none() && Some(next) != follower)
        {
            let target = &runs[next];
            let most = if positions[next] <= position { 3 } else { 1 };
            let is_short = target.lines.len() + usize::from(target.branch.is_some()) <= most
                && target.lines.iter().map(Line::bytes).sum::<usize>() <= 4 * most;
            if is_short && (target.branch.is_some() || target.next.is_none()) {
                run.lines.extend(target.lines.iter().cloned());
                (run.branch, run.next) = (target.branch.clone(), target.next);
            }
        }
        if let (Some(taken), Some(next)) = (run.taken(), run.next)
            && Some(next) != follower
            && (Some(taken) == follower
                || loops[next].len() > loops[taken].len()
                || runs[taken].is_cold())
        {
            run.invert();
        }
        starts[label] = lines.len();
        let jump = run.next.filter(|&next| Some(next) != follower);
        let last_move = run
            .lines
            .pop_if(|last| last.opcode == Opcode::Move && run.branch.is_none() && jump.is_some());
        lines.extend(run.lines.into_iter().chain(run.branch));
        lines.extend(jump.map(|next| match last_move {
            Some(last) => Line::new(
                Opcode::MoveJump,
                last.arguments().cloned().chain([line_of(next)]),
                run.at,
            ),
            None => Line::new(Opcode::Jump, [line_of(next)], run.at),
        }));
    }
    for target in lines.iter_mut().flat_map(Line::targets_mut) {
        *target = starts[label_of(*target)];
    }
    reach_far_targets(lines)
}

fn skip_empty(runs: &mut Runs) {
    let mut onward = SecondaryMap::<Label, Label>::new();
    for label in runs.keys() {
        let step = |&label: &Label| {
            runs[label]
                .next
                .filter(|_| runs[label].lines.is_empty() && runs[label].branch.is_none())
        };
        onward[label] = std::iter::successors(Some(label), step)
            .take(8)
            .last()
            .unwrap_or(label);
    }
    for run in runs.values_mut() {
        run.next = run.next.map(|next| onward[next]);
        for target in run.targets_mut() {
            *target = onward[label_of(*target)].as_u32() as usize;
        }
    }
}

/// Makes one instruction of the end of a `for` loop: a test of the counter, and a block that steps it.
fn fuse_step(runs: &mut Runs, label: Label) {
    let run = &runs[label];
    let (Some(branch), Some(taken), Some(next)) = (&run.branch, run.taken(), run.next) else {
        return;
    };
    let (opcode, again, exit) = match branch.opcode {
        Opcode::IfEq => (Opcode::Step, next, taken),
        Opcode::IfNe => (Opcode::Step, taken, next),
        Opcode::IfEqHalf => (Opcode::StepHalf, next, taken),
        Opcode::IfNeHalf => (Opcode::StepHalf, taken, next),
        _ => return,
    };
    let Run {
        lines,
        branch: None,
        next: Some(head),
        ..
    } = &runs[again]
    else {
        return;
    };
    let [
        add @ Line {
            opcode: Opcode::AddSmall,
            ..
        },
    ] = lines.as_slice()
    else {
        return;
    };
    let [counter, amount, result] = [0, 1, 2].map(|index| add.operands[index].1.clone());
    let [left, right] = [0, 1].map(|index| branch.operands[index].1.clone());
    let limit = if left == counter {
        Some(right)
    } else {
        Some(left).filter(|_| right == counter && opcode == Opcode::Step)
    };
    if let Some(limit) = limit.filter(|_| counter == result) {
        let step = Line::new(opcode, [counter, limit, amount, line_of(*head)], branch.at);
        (runs[label].branch, runs[label].next) = (Some(step), Some(exit));
    }
}

/// The reachable blocks, with loops kept together and what only raises at the end.
fn order(runs: &Runs, depth: impl Fn(Label) -> usize) -> Vec<Label> {
    let (mut order, mut seen) = (Vec::new(), SecondaryMap::<Label, bool>::new());
    let mut path = vec![(ENTRY, false)];
    while let Some((label, is_done)) = path.pop() {
        if is_done {
            order.push(label);
        } else if !std::mem::replace(&mut seen[label], true) {
            // What is visited last comes next in the order.
            let mut successors = runs[label].successors();
            successors.sort_by_key(|&successor| std::cmp::Reverse(depth(successor)));
            path.push((label, true));
            path.extend(successors.into_iter().map(|successor| (successor, false)));
        }
    }
    order.reverse();
    order[1..].sort_by_key(|&label| runs[label].is_cold());
    order
}

/// Sends each branch that cannot reach its target through a far jump just after it. That ends,
/// since [`switch`](super::switch) leaves no table too long to reach its own far jumps.
fn reach_far_targets(mut lines: Vec<Line>) -> Vec<Line> {
    loop {
        let offsets = Line::offsets(&lines, 0);
        let (mut result, mut moved, mut local) = (Vec::new(), Vec::new(), Vec::new());
        for (index, mut line) in lines.into_iter().enumerate() {
            moved.push(result.len());
            let first_island = result.len() + 1 + usize::from(line.opcode.falls_through());
            let (mut islands, mut island_of) = (Vec::new(), FxHashMap::default());
            // What stands as a target of `Native` is never encoded.
            let is_encoded = line.opcode != Opcode::Native;
            for (position, (field, argument)) in line.operands.iter_mut().enumerate() {
                if let (Field::Target, Argument::Line(target)) = (*field, argument)
                    && is_encoded
                    && offsets[*target].abs_diff(offsets[index]) > i16::MAX as usize
                {
                    let island = *island_of.entry(*target).or_insert_with(|| {
                        islands.push(*target);
                        islands.len() - 1
                    });
                    *target = first_island + island;
                    local.push((result.len(), position));
                }
            }
            let (at, steps_over) = (line.at, line.opcode.falls_through() && !islands.is_empty());
            result.push(line);
            result.extend(
                steps_over.then(|| Line::new(Opcode::Jump, [Argument::Line(index + 1)], at)),
            );
            result.extend(
                islands
                    .into_iter()
                    .map(|target| Line::new(Opcode::JumpFar, [Argument::Line(target)], at)),
            );
        }
        if local.is_empty() {
            return result;
        }
        for (index, line) in result.iter_mut().enumerate() {
            for (position, (_, argument)) in line.operands.iter_mut().enumerate() {
                if let Argument::Line(target) = argument
                    && local.binary_search(&(index, position)).is_err()
                {
                    *target = moved[*target];
                }
            }
        }
        lines = result;
    }
}
