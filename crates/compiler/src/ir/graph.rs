//! What passes ask of a function's control flow. A `Try` counts as an edge to its handler.

use super::*;
use cranelift_entity::SecondaryMap;

pub struct Graph {
    /// The reachable blocks, each after its dominators and, loops aside, its predecessors.
    pub order: Vec<Label>,
    /// Once for each edge from a reachable block.
    pub predecessors: SecondaryMap<Label, SmallVec<[Label; 2]>>,
    /// The position in `order`.
    pub rank: SecondaryMap<Label, u32>,
    pub dominator: SecondaryMap<Label, Label>,
    /// A dominator further up, by which any other is reached in logarithmic time.
    shortcut: SecondaryMap<Label, Label>,
    /// The handler that catches what the block raises.
    pub handler: SecondaryMap<Label, Option<Label>>,
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let mut order = Vec::new();
        let mut handler = SecondaryMap::<Label, Option<Label>>::new();
        let mut predecessors = SecondaryMap::<Label, SmallVec<_>>::new();
        let mut path = vec![(ENTRY, 0)];
        while let Some((label, visited)) = path.pop() {
            let end = &function.blocks[label].end;
            // The last target is visited first, so that the first comes first in the order.
            let Some(index) = end.targets.len().checked_sub(visited + 1) else {
                order.push(label);
                continue;
            };
            let target = end.targets[index];
            path.push((label, visited + 1));
            predecessors[target].push(label);
            if predecessors[target].len() == 1 {
                handler[target] = match end.exit {
                    Exit::Try if index == 0 => Some(end.targets[1]),
                    Exit::EndTry => handler[label].and_then(|inner| handler[inner]),
                    _ => handler[label],
                };
                path.push((target, 0));
            }
        }
        order.reverse();
        let mut rank = SecondaryMap::with_default(u32::MAX);
        for (position, &label) in (0..).zip(&order) {
            rank[label] = position;
        }
        let mut graph = Self {
            order,
            predecessors,
            rank,
            dominator: SecondaryMap::new(),
            shortcut: SecondaryMap::new(),
            handler,
        };
        let mut depth = SecondaryMap::<Label, u32>::new();
        // One sweep is exact, since every loop is entered through its header.
        for index in 1..graph.order.len() {
            let label = graph.order[index];
            let forward = graph.predecessors[label]
                .iter()
                .copied()
                .filter(|&from| graph.rank[from] < graph.rank[label]);
            let above = forward.reduce(|a, b| graph.common_dominator(a, b));
            let above = above.unwrap_or(ENTRY);
            (graph.dominator[label], depth[label]) = (above, depth[above] + 1);
            // Two shortcuts of the same length in a row make one of twice that.
            let (near, far) = (graph.shortcut[above], graph.shortcut[graph.shortcut[above]]);
            let doubles = depth[above] - depth[near] == depth[near] - depth[far];
            graph.shortcut[label] = if doubles { far } else { above };
        }
        graph
    }

    pub fn common_dominator(&self, mut a: Label, mut b: Label) -> Label {
        while a != b {
            if self.rank[a] < self.rank[b] {
                std::mem::swap(&mut a, &mut b);
            }
            let overshoots = self.rank[self.shortcut[a]] < self.rank[b];
            a = match overshoots {
                true => self.dominator[a],
                false => self.shortcut[a],
            };
        }
        a
    }

    pub fn is_reachable(&self, label: Label) -> bool {
        self.rank[label] != u32::MAX
    }

    /// The blocks that jump back to `header`.
    pub fn latches(&self, header: Label) -> impl Iterator<Item = Label> {
        self.predecessors[header]
            .iter()
            .copied()
            .filter(move |&from| self.rank[from] >= self.rank[header])
    }

    pub fn is_loop_header(&self, label: Label) -> bool {
        self.latches(label).next().is_some()
    }

    /// If `header` starts a loop that one edge enters: the block which that comes from, and those
    /// that every whole turn goes through, in their order.
    pub fn loop_frame(&self, header: Label) -> Option<(Label, Vec<Label>)> {
        let last = (self.latches(header)).reduce(|a, b| self.common_dominator(a, b))?;
        (self.latches(header).count() + 1 == self.predecessors[header].len()).then_some(())?;
        let above = |&label: &Label| (label != header).then(|| self.dominator[label]);
        let mut turn: Vec<_> = std::iter::successors(Some(last), above).collect();
        turn.reverse();
        Some((self.dominator[header], turn))
    }

    /// The block that all edges to `label` come from.
    pub fn only_predecessor(&self, label: Label) -> Option<Label> {
        let (&first, others) = self.predecessors[label].split_first()?;
        others.iter().all(|&other| other == first).then_some(first)
    }

    /// The handlers around a block, the innermost first.
    pub fn handlers(&self, label: Label) -> impl Iterator<Item = Label> {
        std::iter::successors(self.handler[label], |&inner| self.handler[inner])
    }

    /// For each block, the headers of the loops that it is in, the outermost first.
    pub fn loops(&self) -> SecondaryMap<Label, SmallVec<[Label; 2]>> {
        let mut loops = SecondaryMap::<Label, SmallVec<[Label; 2]>>::new();
        // A block that only raises still goes round the loop that its handler is in.
        let mut protected = SecondaryMap::<Label, Vec<Label>>::new();
        for &label in &self.order {
            if let Some(handler) = self.handler[label] {
                protected[handler].push(label);
            }
        }
        for &header in self
            .order
            .iter()
            .filter(|&&label| self.is_loop_header(label))
        {
            loops[header].push(header);
            let mut pending: Vec<_> = self.latches(header).collect();
            while let Some(label) = pending.pop() {
                if loops[label].last() != Some(&header) {
                    loops[label].push(header);
                    pending.extend(self.predecessors[label].iter().chain(&protected[label]));
                }
            }
        }
        loops
    }

    /// The blocks in an order in which those that a block dominates follow it without a gap,
    /// and for each the last position that it dominates.
    pub fn dominator_order(&self) -> (Vec<Label>, SecondaryMap<Label, u32>) {
        let mut size = SecondaryMap::<Label, u32>::with_default(1);
        for &label in self.order[1..].iter().rev() {
            size[self.dominator[label]] += size[label];
        }
        let mut order = vec![ENTRY; self.order.len()];
        let (mut next, mut last) = (SecondaryMap::<Label, u32>::new(), SecondaryMap::new());
        for &label in &self.order {
            let position = next[self.dominator[label]];
            next[self.dominator[label]] += size[label];
            order[position as usize] = label;
            next[label] = position + 1;
            last[label] = position + size[label] - 1;
        }
        (order, last)
    }
}
