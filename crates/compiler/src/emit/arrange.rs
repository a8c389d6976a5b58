//! Puts a function's blocks in a row, with as few jumps on its busy paths as it can.
//!
//! Jumps come in with the [`Label`] of a block as their target, and leave with a [`LineIndex`].

use super::far_jumps;
use super::line::{Argument, Line, LineIndex};
use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use ocaml_riot_image::Form;

/// A block's instructions: straight lines, then perhaps a branch, then on to `next`.
#[derive(Clone)]
pub struct Run {
    pub lines: Vec<Line<Label>>,
    pub branch: Option<Line<Label>>,
    pub next: Option<Label>,
    pub at: Place,
}

impl Run {
    /// The blocks that it may go on to: first `next`, and last the target of the branch.
    fn successors(&self) -> Vec<Label> {
        let lines = self.lines.iter().chain(&self.branch);
        self.next
            .into_iter()
            .chain(lines.flat_map(Line::targets))
            .collect()
    }

    /// Where the branch leads when it is taken.
    fn taken(&self) -> Option<Label> {
        self.branch.as_ref()?.targets().last()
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
            *branch = branch.retargeted(|_| next);
            self.next = Some(taken);
        }
    }

    /// Whether it ends by raising or halting, and so is taken to run seldom.
    fn is_cold(&self) -> bool {
        self.lines.last().is_some_and(|last| {
            matches!(
                last.opcode,
                Opcode::Raise | Opcode::RaiseWord | Opcode::Halt
            )
        })
    }

    /// Goes on with a copy of `target` instead of a jump to it, if that has at most `most` short
    /// instructions and does not itself end in just a jump.
    fn absorb(&mut self, target: &Self, most: usize) {
        let is_short = target.lines.len() + usize::from(target.branch.is_some()) <= most
            && target.lines.iter().map(Line::bytes).sum::<usize>() <= 4 * most;
        if is_short && (target.branch.is_some() || target.next.is_none()) {
            self.lines.extend(target.lines.iter().cloned());
            (self.branch, self.next) = (target.branch.clone(), target.next);
        }
    }

    /// Its instructions, which end in a jump to `next` unless that is the `follower` in the row.
    fn into_lines(self, follower: Option<Label>) -> Vec<Line<Label>> {
        let mut lines = self.lines;
        lines.extend(self.branch);
        if let Some(next) = self.next.filter(|&next| Some(next) != follower) {
            let target = [Argument::Target(next)];
            let jump = match lines.pop_if(|last| last.opcode == Opcode::Move) {
                Some(last) => Line::new(
                    Opcode::MoveJump,
                    last.arguments().cloned().chain(target),
                    self.at,
                ),
                None => Line::new(Opcode::Jump, target, self.at),
            };
            lines.push(jump);
        }
        lines
    }
}

type Runs = PrimaryMap<Label, Run>;

/// The instructions of a function whose blocks are `runs`, in their final order.
pub fn lines(mut runs: Runs, graph: &Graph) -> Vec<Line> {
    skip_empty(&mut runs);
    for label in runs.keys() {
        fuse_step(&mut runs, label);
    }
    let loops = graph.loops();
    let depth = |label: Label| loops[label].len();
    let order = order(&runs, depth);

    let mut lines = Vec::new();
    // The first line of each block that is in the row so far.
    let mut starts = SecondaryMap::<Label, Option<LineIndex>>::new();
    let followers = order[1..].iter().copied().map(Some).chain([None]);
    for (&label, follower) in order.iter().zip(followers) {
        starts[label] = Some(LineIndex(lines.len()));
        let mut run = runs[label].clone();
        if let Some(next) = run.next
            && run.branch.is_none()
            && Some(next) != follower
        {
            // A backward jump is worth a longer copy, which puts a loop's test at its bottom.
            let is_backward = starts[next].is_some();
            run.absorb(&runs[next], if is_backward { 3 } else { 1 });
        }
        // If `next` needs a jump, the other way out may need none, or take it less often.
        if let (Some(taken), Some(next)) = (run.taken(), run.next)
            && Some(next) != follower
            && (Some(taken) == follower || depth(next) > depth(taken) || runs[taken].is_cold())
        {
            run.invert();
        }
        lines.extend(run.into_lines(follower));
    }
    let start = |label: Label| starts[label].expect("a block that is jumped to is in the row");
    far_jumps::insert(
        lines
            .into_iter()
            .map(|line| line.retargeted(start))
            .collect(),
    )
}

/// Has each jump to a block without instructions lead to where that block goes on to.
fn skip_empty(runs: &mut Runs) {
    let mut onward = SecondaryMap::<Label, Label>::new();
    for label in runs.keys() {
        let step = |&label: &Label| {
            runs[label]
                .next
                .filter(|_| runs[label].lines.is_empty() && runs[label].branch.is_none())
        };
        // The chain is cut short, since an empty loop has no end.
        onward[label] = std::iter::successors(Some(label), step)
            .take(8)
            .last()
            .unwrap_or(label);
    }
    for run in runs.values_mut() {
        run.next = run.next.map(|next| onward[next]);
        for line in run.lines.iter_mut().chain(&mut run.branch) {
            *line = line.retargeted(|target| onward[target]);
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
        let step = Line::new(
            opcode,
            [counter, limit, amount, Argument::Target(*head)],
            branch.at,
        );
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
