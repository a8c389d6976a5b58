//! Which edges of a test can be taken, and what each says about the value that was tested.

use super::*;
use std::rc::Rc;

/// How many dominators are searched for a test of a variable.
const NARROWING_DEPTH: usize = 48;

/// What an edge says about the value that was tested.
pub(super) enum Test {
    Is(i32),
    IsNot(i32),
    IsInt(bool),
    HasTag(u8, bool),
    /// How many of a switch's cases are for ints, and the cases that take this edge, in ascending order.
    Cases(u32, Vec<u32>),
}

impl Test {
    pub fn ints(&self, ints: Ints) -> Ints {
        match self {
            Self::Is(int) => ints.intersection(Ints::one(*int)),
            Self::IsNot(int) => ints.without(*int),
            Self::IsInt(true) => ints,
            Self::IsInt(false) | Self::HasTag(..) => Ints::NONE,
            Self::Cases(count, cases) => {
                let taken = cases.iter().take_while(|case| *case < count);
                let taken = taken.map(|&int| Ints::one(int as i32));
                ints.intersection(taken.fold(Ints::NONE, Ints::union))
            }
        }
    }

    /// Whether a block with this tag, or an uncertain one, passes.
    pub fn passes(&self, tag: Option<u8>) -> bool {
        match (self, tag) {
            (Self::Is(_) | Self::IsInt(true), _) => false,
            (Self::HasTag(wanted, holds), Some(tag)) => (tag == *wanted) == *holds,
            (Self::Cases(ints, cases), Some(tag)) => {
                cases.binary_search(&(ints + u32::from(tag))).is_ok()
            }
            _ => true,
        }
    }
}

impl<'program> Analysis<'program> {
    /// The node for an operand, as the tests on the way to `label` have narrowed it.
    pub(super) fn operand(
        &mut self,
        function: FunctionId,
        mut label: Label,
        operand: Operand,
    ) -> Node {
        let Operand::Var(var) = operand else {
            return self.constants.get(&operand).copied().unwrap_or_else(|| {
                let node = self.node();
                self.add_constant(node, operand);
                self.constants.insert(operand, node);
                node
            });
        };
        let nodes = &self.flow.functions[&function];
        let home = nodes.definitions[var].map_or(ENTRY, |(home, _)| home);
        for _ in 0..NARROWING_DEPTH {
            match nodes.narrowed[label] {
                Some((tested, node)) if tested == var => return node,
                _ if label == home => break,
                _ => label = nodes.graph.dominator[label],
            }
        }
        nodes.var(var)
    }

    pub(super) fn defining_instr(&self, function: FunctionId, var: Var) -> Option<&'program Instr> {
        let (label, index) = self.flow.functions[&function].definitions[var]?;
        Some(&self.program.functions[function].blocks[label].instrs[index as usize])
    }

    fn definition(
        &self,
        function: FunctionId,
        operand: Operand,
    ) -> Option<(Operation, &'program [Operand])> {
        match self.defining_instr(function, operand.var()?)? {
            Instr {
                op: Op::Basic(operation),
                args,
                ..
            } => Some((*operation, args)),
            _ => None,
        }
    }

    /// What it says about some value that `condition` is true, or false.
    fn test(&self, function: FunctionId, condition: Operand, holds: bool) -> (Operand, Test) {
        match self.definition(function, condition) {
            Some((Operation::not, &[inner])) => self.test(function, inner, !holds),
            Some((Operation::is_int, &[value])) => (value, Test::IsInt(holds)),
            Some((Operation::eq, &[value, Operand::Int(int)] | &[Operand::Int(int), value])) => {
                match self.definition(function, value) {
                    Some((Operation::block_tag, &[block])) if (0..256).contains(&int) => {
                        (block, Test::HasTag(int as u8, holds))
                    }
                    // That is how a lazy value is forced. If the tag is another, it may be an int.
                    Some((Operation::any_tag, &[block])) if holds && (0..256).contains(&int) => {
                        (block, Test::HasTag(int as u8, true))
                    }
                    Some((Operation::is_int, _)) if int == 0 => self.test(function, value, !holds),
                    _ => (
                        value,
                        if holds {
                            Test::Is(int)
                        } else {
                            Test::IsNot(int)
                        },
                    ),
                }
            }
            _ => (condition, if holds { Test::IsNot(0) } else { Test::Is(0) }),
        }
    }

    pub(super) fn narrow(&mut self, function: FunctionId, label: Label) -> Option<(Var, Node)> {
        let from = self.flow.functions[&function]
            .graph
            .only_predecessor(label)?;
        let end = &self.program.functions[function].blocks[from].end;
        let (tested, test) = match end.exit {
            Exit::Branch if end.targets[0] != end.targets[1] => {
                self.test(function, end.args[0], end.targets[0] == label)
            }
            Exit::Switch(ints) => {
                if !self.cases.contains_key(&(function, from, label)) {
                    for (case, &target) in (0..).zip(&end.targets) {
                        let cases = self.cases.entry((function, from, target));
                        cases.or_default().push(case);
                    }
                }
                let cases = std::mem::take(self.cases.get_mut(&(function, from, label))?);
                (end.args[0], Test::Cases(ints, cases))
            }
            _ => return None,
        };
        let var = tested.var()?;
        let (source, to) = (self.operand(function, from, tested), self.node());
        self.depend(to, source);
        self.watch(
            source,
            Rule::Narrow {
                test: Rc::new(test),
                to,
            },
        );
        Some((var, to))
    }

    pub(super) fn decide(
        &mut self,
        function: FunctionId,
        label: Label,
        node: Node,
        sites: &[SiteId],
    ) {
        let end = &self.program.functions[function].blocks[label].end;
        let set = &self.flow.sets[node];
        let ints = set.all_ints();
        let edges: Vec<usize> = if let Exit::Switch(count) = end.exit {
            let count = count as usize;
            let tags = sites.iter().map(|&site| {
                self.flow.sites[site]
                    .shape
                    .tag()
                    .map(|tag| count + usize::from(tag))
            });
            let tags = tags.collect::<Option<Vec<_>>>().filter(|_| !set.unknown);
            let tags = tags.unwrap_or_else(|| (count..end.targets.len()).collect());
            (0..count)
                .filter(|&int| ints.contains(int as i32))
                .chain(tags)
                .collect()
        } else {
            let possible = [
                set.has_blocks() || ints.without(0) != Ints::NONE,
                ints.contains(0),
            ];
            (0..2).filter(|&index| possible[index]).collect()
        };
        for index in edges {
            self.take_edge(function, label, index);
        }
    }

    pub(super) fn take_edge(&mut self, function: FunctionId, label: Label, index: usize) {
        if let Some(&target) = self.program.functions[function].blocks[label]
            .end
            .targets
            .get(index)
            && self.nodes(function).taken.insert((label, index as u32))
        {
            self.reach(function, target);
        }
    }
}
