//! Writes a chunk's nodes as nested loops and labelled blocks.
//!
//! A node with one way to it stands in that place. One with several follows a labelled block,
//! within its dominator, that they break out of. A loop's header starts a `loop`.

use super::body;
use super::chunk::Chunk;
use super::graph::{Edge, Nodes, Role};
use super::locals::Locals;
use super::writer::{Body, Choice};

#[derive(Default)]
struct Shape<'a> {
    /// The position in the order, from 1. The dispatcher has 0.
    rank: usize,
    /// The nodes that lead here from before.
    from: Vec<usize>,
    is_loop: bool,
    dominator: usize,
    /// The nodes with several ways to them that it dominates, in order.
    joins: Vec<usize>,
    /// How many nodes it dominates, itself included.
    weight: usize,
    /// Where the variables must be on arrival. A call has its own rule.
    arrival: Option<Locals<'a>>,
    body: Option<Body<'a>>,
}

struct Writer<'a, 'chunk> {
    chunk: &'chunk mut Chunk<'a>,
    nodes: &'chunk Nodes,
    /// For each node, and then for the dispatcher.
    shapes: Vec<Shape<'a>>,
    text: String,
}

/// Statements that go on at `state`, and never complete.
pub fn write(chunk: &mut Chunk, nodes: &Nodes) -> String {
    let (order, dispatcher) = (nodes.order(), nodes.nodes.len());
    let mut shapes: Vec<_> = (0..=dispatcher).map(|_| Shape::default()).collect();
    for (&node, rank) in order.iter().zip(1..) {
        shapes[node].rank = rank;
    }
    for &root in nodes.roots.iter() {
        shapes[root].from.push(dispatcher);
    }
    for &node in &order {
        for next in nodes.successors(node) {
            match shapes[next].rank > shapes[node].rank {
                true => shapes[next].from.push(node),
                false => shapes[next].is_loop = true,
            }
        }
    }
    let mut writer = Writer {
        chunk,
        nodes,
        shapes,
        text: String::new(),
    };
    order.iter().for_each(|&node| writer.prepare(node));
    for &node in order.iter().rev() {
        writer.shapes[node].weight += 1;
        let Shape {
            dominator, weight, ..
        } = writer.shapes[node];
        writer.shapes[dominator].weight += weight;
    }
    writer.open_joins(dispatcher);
    writer.text += "match state {\n0 if HAS_SHORT_PAUSES => { rarely(); return m.leave(a0); }\n";
    for (index, &root) in nodes.roots.iter().enumerate() {
        let case = writer.chunk.case(index);
        // A table of jumps that starts at 0 saves a subtraction.
        let padding = if case == 1 { "0 | " } else { "" };
        writer.text += &format!("{padding}{case} => {{\n");
        writer.jump(dispatcher, root);
        writer.text += "}\n";
    }
    writer.text += "_ => unsafe { impossible() },\n}\n";
    writer.close_joins(dispatcher);
    writer.text
}

impl<'a> Writer<'a, '_> {
    /// Finds a node's dominator and writes its body, after those of the nodes before it.
    fn prepare(&mut self, index: usize) {
        let (node, shapes) = (&self.nodes.nodes[index], &self.shapes);
        let common = |mut a: usize, mut b: usize| {
            while a != b {
                let later = if shapes[a].rank > shapes[b].rank {
                    &mut a
                } else {
                    &mut b
                };
                *later = shapes[*later].dominator;
            }
            a
        };
        let Shape { from, is_loop, .. } = &shapes[index];
        let dominator = from
            .iter()
            .copied()
            .reduce(common)
            .expect("the node is reachable");
        let (piece, frame) = (node.piece, &self.chunk.frames[&node.piece.function]);
        let arrival = if piece.is_entry() || piece.start > 0 || frame.traps[piece.label].is_some() {
            None
        } else if from[0] == self.nodes.nodes.len() || piece.role == Role::ToInterpreter {
            Some(Locals::stored(
                piece.function,
                frame,
                &frame.live[piece.label],
            ))
        } else {
            let ways: Vec<_> = from
                .iter()
                .filter_map(|&way| Some(&shapes[way].body.as_ref()?.locals))
                .collect();
            Some(Locals::join(&ways, piece.label, *is_loop))
        };
        if from.len() > 1 {
            self.shapes[dominator].joins.push(index);
        }
        let shape = &mut self.shapes[index];
        shape.body = Some(body::write(self.chunk, node, arrival.clone()));
        (shape.dominator, shape.arrival) = (dominator, arrival);
    }

    fn open_joins(&mut self, node: usize) {
        self.text.extend(
            self.shapes[node]
                .joins
                .iter()
                .rev()
                .map(|join| format!("'b{join}: {{\n")),
        );
    }

    fn close_joins(&mut self, node: usize) {
        for join in self.shapes[node].joins.clone() {
            self.text += "}\n";
            self.node(join);
        }
    }

    fn node(&mut self, node: usize) {
        stacker::maybe_grow(64 << 10, 1 << 20, || {
            let is_loop = self.shapes[node].is_loop;
            self.text
                .extend(is_loop.then(|| format!("'l{node}: loop {{\n")));
            self.open_joins(node);
            self.body(node);
            self.close_joins(node);
            self.text.extend(is_loop.then_some("}\n"));
        });
    }

    fn body(&mut self, node: usize) {
        let body = self.shapes[node]
            .body
            .take()
            .expect("a node is written once");
        self.text += &body.text;
        match (&body.choice, self.nodes.nodes[node].edges.as_slice()) {
            (Choice::If(condition), &[yes, no]) => {
                // The larger side goes on without nesting.
                let weight = |edge| match edge {
                    Edge::Direct(next) if self.shapes[next].from == [node] => {
                        self.shapes[next].weight
                    }
                    _ => 0,
                };
                let (not, inner, outer) = if weight(yes) <= weight(no) {
                    ("", yes, no)
                } else {
                    ("!", no, yes)
                };
                self.text += &format!("if {not}({condition}) {{\n");
                self.edge(node, &body, inner);
                self.text += "}\n";
                self.edge(node, &body, outer);
            }
            (Choice::Match(case, patterns), edges) => {
                self.text += &format!("match {case} {{\n");
                for (pattern, &edge) in patterns.iter().zip(edges) {
                    self.text += &format!("{pattern} => {{\n");
                    self.edge(node, &body, edge);
                    self.text += "}\n";
                }
                self.text += "_ => unsafe { impossible() },\n}\n";
            }
            (_, edges) => edges.iter().for_each(|&edge| self.edge(node, &body, edge)),
        }
    }

    fn edge(&mut self, from: usize, body: &Body<'a>, edge: Edge) {
        let (Edge::Direct(next) | Edge::Dispatched(next)) = edge;
        self.text.extend(
            self.shapes[next]
                .arrival
                .as_ref()
                .map(|wanted| body.locals.conform(wanted)),
        );
        if edge == Edge::Direct(next) {
            return self.jump(from, next);
        }
        let root = self
            .nodes
            .roots
            .iter()
            .position(|&root| root == next)
            .expect("the edge leads to a root");
        let state = self.chunk.case(root).to_string();
        self.text += &self.chunk.dispatch(&state, body.carried);
    }

    fn jump(&mut self, from: usize, to: usize) {
        if self.shapes[to].rank <= self.shapes[from].rank {
            self.text += &format!("continue 'l{to};\n");
        } else if self.shapes[to].from.len() > 1 {
            self.text += &format!("break 'b{to};\n");
        } else {
            self.node(to);
        }
    }
}
