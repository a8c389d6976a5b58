//! Turns cells, the variables that [`Op::Assign`] sets more than once, into SSA.
//!
//! A block that reads a cell before it sets it gets a parameter, unless it has one way in.
//! Many of those turn out to have one value, and are left for [`clean`](super::clean).
//!
//! A handler sees what a cell held at its `Try`. Whoever makes cells sees to it that this is right.

use super::*;

pub fn promote(function: &mut Function) {
    if !function
        .instrs()
        .any(|instr| matches!(instr.op, Op::Assign(_) | Op::Fetch(_)))
    {
        return;
    }
    let graph = Graph::new(function);
    split_edges_to_joins(function, &graph);
    let graph = Graph::new(function);
    let mut cells = Cells {
        graph,
        at_end: FxHashMap::default(),
        at_start: FxHashMap::default(),
        unfilled: Vec::new(),
    };
    let (mut values, mut from_outside) = (FxHashMap::default(), Vec::new());
    for (label, block) in &mut function.blocks {
        block.instrs.retain(|instr| {
            match instr.op {
                Op::Assign(cell) => drop(cells.at_end.insert((label, cell), instr.args[0])),
                Op::Fetch(cell) => match cells.at_end.get(&(label, cell)) {
                    Some(&value) => drop(values.insert(instr.result, value)),
                    None => from_outside.push((instr.result, label, cell)),
                },
                _ => return true,
            }
            false
        });
    }
    for (result, label, cell) in from_outside {
        if cells.graph.is_reachable(label) {
            values.insert(result, cells.on_entry(function, label, cell));
        }
    }
    // In the order in which the parameters were added.
    let mut next = 0;
    while let Some(&(label, cell)) = cells.unfilled.get(next) {
        for from in cells.graph.predecessors[label].clone() {
            let value = cells
                .at_end
                .get(&(from, cell))
                .copied()
                .unwrap_or_else(|| cells.on_entry(function, from, cell));
            function.blocks[from].end.args.push(value);
        }
        next += 1;
    }
    function.substitute(&values);
}

/// Makes every edge into a join a `Jump`, which can pass arguments.
pub fn split_edges_to_joins(function: &mut Function, graph: &Graph) {
    for &label in &graph.order {
        let End {
            exit,
            mut targets,
            at,
            ..
        } = function.blocks[label].end.clone();
        let mut edges = FxHashMap::default();
        for target in targets
            .iter_mut()
            .filter(|target| exit != Exit::Jump && graph.only_predecessor(**target).is_none())
        {
            let edge = Block {
                end: End::jump(*target, &[], at),
                ..Block::default()
            };
            *target = *edges
                .entry(*target)
                .or_insert_with(|| function.blocks.push(edge));
        }
        function.blocks[label].end.targets = targets;
    }
}

struct Cells {
    graph: Graph,
    /// The last value that a block assigns.
    at_end: FxHashMap<(Label, Var), Operand>,
    at_start: FxHashMap<(Label, Var), Operand>,
    /// New parameters, whose arguments are yet to be found.
    unfilled: Vec<(Label, Var)>,
}

impl Cells {
    fn on_entry(&mut self, function: &mut Function, mut label: Label, cell: Var) -> Operand {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_start.get(&(label, cell)) {
                break known;
            }
            passed.push(label);
            match self.graph.only_predecessor(label) {
                Some(from) => match self.at_end.get(&(from, cell)) {
                    Some(&value) => break value,
                    None => label = from,
                },
                None if label == ENTRY => break Operand::from_bits(function.vars[cell].repr, 1),
                None => {
                    let param = function.vars.push(function.vars[cell]);
                    function.blocks[label].params.push(param);
                    self.unfilled.push((label, cell));
                    break param.into();
                }
            }
        };
        self.at_start
            .extend(passed.into_iter().map(|label| ((label, cell), value)));
        value
    }
}
