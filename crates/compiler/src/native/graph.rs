//! The control flow of a chunk, in a shape that Rust can express.
//!
//! A node is a block, or the part of one between calls, and a direct call is an edge to its
//! callee. Returns and exceptions arrive through the chunk's dispatcher, at its roots. That
//! gives a loop with a call on only some of its paths a second way in, which Rust has no words
//! for. So the stretch from there to the loop's header is copied if it is short. Otherwise the
//! loop goes round through the dispatcher.

use super::frame::{Frame, calls};
use crate::ir::*;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// State 0 is that of the collector's watermark, to which any function may find that it returns.
pub const FIRST_STATE: usize = 1;

/// The most instructions that are copied to give one loop a single way in.
const MAX_COPIED: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    Code,
    /// No instructions: the interpreter goes on to this native block.
    FromInterpreter,
    /// No instructions: native code goes on to this interpreted block.
    ToInterpreter,
}

/// The instructions of a block from `start`, up to and with the next call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Piece {
    pub function: FunctionId,
    pub label: Label,
    pub start: usize,
    pub role: Role,
}

impl Piece {
    pub fn entry(function: FunctionId) -> Self {
        Self::new(function, ENTRY, Role::Code)
    }

    pub fn new(function: FunctionId, label: Label, role: Role) -> Self {
        Self {
            function,
            label,
            start: 0,
            role,
        }
    }

    pub fn is_entry(self) -> bool {
        self == Self::entry(self.function)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Direct(usize),
    /// Through the dispatcher, to a root.
    Dispatched(usize),
}

#[derive(Clone)]
pub struct Node {
    pub piece: Piece,
    /// Past its last instruction.
    pub end: usize,
    /// To its callee, or to each of [`targets`].
    pub edges: Vec<Edge>,
}

pub struct Nodes {
    pub nodes: Vec<Node>,
    /// The node of each state, from [`FIRST_STATE`] on.
    pub roots: Vec<usize>,
    pub states: FxHashMap<Piece, usize>,
}

/// Where a block can jump, once each. A handler is reached only by raising.
pub fn targets(end: &End) -> Vec<Label> {
    let mut seen = BTreeSet::new();
    let count = if end.exit == Exit::Try { 1 } else { usize::MAX };
    end.targets
        .iter()
        .copied()
        .take(count)
        .filter(|&target| seen.insert(target))
        .collect()
}

/// A function's pieces, each with the index past its last instruction. A handler is native exactly
/// if its `Try` is, so no piece stands between those two.
fn pieces(id: FunctionId, frame: &Frame) -> Vec<(Piece, usize)> {
    let mut pieces = Vec::new();
    for &label in &frame.graph.order {
        let (block, is_native) = (&frame.function.blocks[label], frame.is_native[label]);
        if frame.graph.predecessors[label]
            .iter()
            .any(|&from| frame.is_native[from] != is_native)
        {
            pieces.push((
                Piece::new(
                    id,
                    label,
                    if is_native {
                        Role::FromInterpreter
                    } else {
                        Role::ToInterpreter
                    },
                ),
                0,
            ));
        }
        let mut piece = Piece::new(id, label, Role::Code);
        for end in calls(block)
            .map(|call| call + 1)
            .chain([block.instrs.len()])
            .filter(|_| is_native)
        {
            pieces.push((piece, end));
            piece.start = end;
        }
    }
    pieces
}

type Set = BTreeSet<usize>;

impl Nodes {
    pub fn new(frames: &BTreeMap<FunctionId, Frame>) -> Self {
        let pieces: Vec<_> = frames
            .iter()
            .flat_map(|(&id, frame)| pieces(id, frame))
            .collect();
        let indices: FxHashMap<_, _> = pieces.iter().map(|&(piece, _)| piece).zip(0..).collect();
        let mut graph = Self {
            nodes: Vec::new(),
            roots: Vec::new(),
            states: FxHashMap::default(),
        };
        for (piece, end) in pieces {
            let frame = &frames[&piece.function];
            let block = &frame.function.blocks[piece.label];
            let onward = |label| {
                Piece::new(
                    piece.function,
                    label,
                    if frame.is_native[label] {
                        Role::Code
                    } else {
                        Role::ToInterpreter
                    },
                )
            };
            let next = match (
                piece.role,
                block.instrs[piece.start..end].last().map(|last| last.op),
            ) {
                (Role::FromInterpreter, _) => vec![onward(piece.label)],
                (Role::ToInterpreter, _) | (_, Some(Op::Apply)) => Vec::new(),
                (_, Some(Op::Call(callee))) => vec![Piece::entry(callee)],
                _ => targets(&block.end).into_iter().map(onward).collect(),
            };
            let edges = next
                .iter()
                .filter_map(|next| indices.get(next).copied().map(Edge::Direct))
                .collect();
            graph.nodes.push(Node { piece, end, edges });
            if piece.is_entry()
                || piece.start > 0
                || piece.role == Role::FromInterpreter
                || frame.traps[piece.label].is_some()
            {
                graph.add_root(graph.nodes.len() - 1);
            }
        }
        while let Some((cycle, entries)) = graph.tangle(&graph.order().into_iter().collect()) {
            let rank = |&node: &usize| {
                let piece = graph.nodes[node].piece;
                (frames[&piece.function].graph.rank[piece.label], node)
            };
            let header = cycle
                .iter()
                .copied()
                .min_by_key(rank)
                .expect("a cycle has nodes");
            graph.untangle(&cycle, entries, header);
        }
        graph
    }

    fn add_root(&mut self, node: usize) {
        if !self.roots.contains(&node) {
            self.states
                .entry(self.nodes[node].piece)
                .or_insert(FIRST_STATE + self.roots.len());
            self.roots.push(node);
        }
    }

    /// How many states there are.
    pub fn state_count(&self) -> usize {
        FIRST_STATE + self.roots.len()
    }

    pub fn successors(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.nodes[node]
            .edges
            .iter()
            .filter_map(|edge| match *edge {
                Edge::Direct(next) => Some(next),
                Edge::Dispatched(_) => None,
            })
    }

    /// The nodes that can be reached, each after its predecessors, loops aside.
    pub fn order(&self) -> Vec<usize> {
        let (mut order, mut seen) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut path: Vec<_> = self.roots.iter().map(|&root| (root, false)).collect();
        while let Some((node, is_done)) = path.pop() {
            if is_done {
                order.push(node);
            } else if !std::mem::replace(&mut seen[node], true) {
                path.push((node, true));
                path.extend(self.successors(node).map(|next| (next, false)));
            }
        }
        order.reverse();
        order
    }

    /// Finds a cycle among `within` that can be entered at several nodes, which a Rust loop cannot.
    /// Gives its nodes, and those at which it is entered.
    fn tangle(&self, within: &Set) -> Option<(Set, Set)> {
        let edges = within
            .iter()
            .flat_map(|&node| self.successors(node).map(move |next| (node, next)));
        let inner = edges
            .filter(|(_, next)| within.contains(next))
            .map(|(node, next)| (node as u32, next as u32));
        let inner = DiGraph::<(), ()>::from_edges(inner);
        let cycles = petgraph::algo::kosaraju_scc(&inner)
            .into_iter()
            .filter(|cycle| cycle.len() > 1);
        cycles
            .map(|cycle| cycle.iter().map(|node| node.index()).collect())
            .find_map(|cycle: Set| {
                let outside = self
                    .order()
                    .into_iter()
                    .filter(|node| !cycle.contains(node));
                let reached = outside
                    .flat_map(|node| self.successors(node))
                    .chain(self.roots.iter().copied());
                let entries: Set = reached.filter(|node| cycle.contains(node)).collect();
                match entries.len() {
                    1 => self.tangle(&(&cycle - &entries)),
                    _ => Some((cycle, entries)),
                }
            })
    }

    /// Leaves `header` as the only way into `cycle`, by copying the stretch from each of the other
    /// `entries` to it. If that is too long, the cycle goes round through the dispatcher instead.
    fn untangle(&mut self, cycle: &Set, entries: Set, header: usize) {
        let (mut stretch, mut pending) = (Set::new(), Vec::from_iter(entries));
        while let Some(node) = pending.pop() {
            if node != header && cycle.contains(&node) && stretch.insert(node) {
                pending.extend(self.successors(node));
            }
        }
        let size = |&node: &usize| self.nodes[node].end - self.nodes[node].piece.start + 1;
        let is_root = |node: &usize| self.roots.contains(node);
        if stretch.iter().map(size).sum::<usize>() > MAX_COPIED || stretch.iter().any(is_root) {
            self.add_root(header);
            for &node in cycle {
                let back = self.nodes[node]
                    .edges
                    .iter_mut()
                    .filter(|edge| **edge == Edge::Direct(header));
                back.for_each(|edge| *edge = Edge::Dispatched(header));
            }
            return;
        }
        let copies: FxHashMap<_, _> = stretch.iter().copied().zip(self.nodes.len()..).collect();
        for &node in stretch.iter() {
            self.nodes.push(self.nodes[node].clone());
        }
        let outside = self
            .nodes
            .iter_mut()
            .enumerate()
            .filter(|(node, _)| !cycle.contains(node));
        for edge in outside.flat_map(|(_, node)| &mut node.edges) {
            if let Edge::Direct(next) = edge {
                *next = *copies.get(next).unwrap_or(next);
            }
        }
    }
}
