//! The rules that each instruction adds, once its block is found to run.

use super::*;
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::operations::fold;
use std::rc::Rc;

/// How many dominators are searched for a test of a variable.
const NARROWING_DEPTH: usize = 48;

/// What an edge says about the value that was tested.
pub(super) enum Test {
    Is(i32),
    IsNot(i32),
    IsInt(bool),
    HasTag(u8, bool),
    /// For each int and then each tag of a switch, whether it takes this edge.
    Cases(usize, Vec<bool>),
}

impl Test {
    pub fn ints(&self, ints: Ints) -> Ints {
        match self {
            Self::Is(int) => ints.intersection(Ints::one(*int)),
            Self::IsNot(int) => ints.without(*int),
            Self::IsInt(true) => ints,
            Self::IsInt(false) | Self::HasTag(..) => Ints::NONE,
            Self::Cases(count, cases) => {
                let taken = (0..).zip(&cases[..*count]).filter(|(_, taken)| **taken);
                ints.intersection(taken.fold(Ints::NONE, |all, (int, _)| all.union(Ints::one(int))))
            }
        }
    }

    /// Whether a block with this tag, or an uncertain one, passes.
    pub fn passes(&self, tag: Option<u8>) -> bool {
        match (self, tag) {
            (Self::Is(_) | Self::IsInt(true), _) => false,
            (Self::HasTag(wanted, holds), Some(tag)) => (tag == *wanted) == *holds,
            (Self::Cases(ints, cases), Some(tag)) => {
                cases.get(ints + usize::from(tag)) == Some(&true)
            }
            _ => true,
        }
    }
}

impl<'program> Analysis<'program> {
    /// Gives a function its nodes.
    pub(super) fn declare(&mut self, id: FunctionId) {
        if self.flow.functions.contains_key(&id) {
            return;
        }
        let function = &self.program.functions[id];
        let (result, first) = (self.node(), self.flow.sets.next_key());
        for _ in function.vars.keys() {
            let node = self.node();
            self.flow.sets[node].is_variable = true;
        }
        let mut definitions = SecondaryMap::new();
        for (label, block) in &function.blocks {
            (0..)
                .zip(&block.instrs)
                .for_each(|(index, instr)| definitions[instr.result] = Some((label, index)));
        }
        let nodes = Nodes {
            first,
            result,
            graph: Graph::new(function),
            operands: SecondaryMap::new(),
            narrowed: SecondaryMap::new(),
            reached: SecondaryMap::new(),
            taken: FxHashSet::default(),
            definitions,
        };
        self.flow.functions.insert(id, nodes);
    }

    fn nodes(&mut self, function: FunctionId) -> &mut Nodes {
        self.flow
            .functions
            .get_mut(&function)
            .expect("a function is declared before it is entered")
    }

    pub(super) fn enter(&mut self, function: FunctionId) {
        self.declare(function);
        self.reach(function, ENTRY);
    }

    fn reach(&mut self, function: FunctionId, label: Label) {
        if !std::mem::replace(&mut self.nodes(function).reached[label], true) {
            self.new_blocks.push((function, label));
        }
    }

    fn take_edge(&mut self, function: FunctionId, label: Label, index: usize) {
        if let Some(&target) = self.program.functions[function].blocks[label]
            .end
            .targets
            .get(index)
            && self.nodes(function).taken.insert((label, index as u32))
        {
            self.reach(function, target);
        }
    }

    /// The node for an operand, as the tests on the way to `label` have narrowed it.
    fn operand(&mut self, function: FunctionId, mut label: Label, operand: Operand) -> Node {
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

    fn definition(
        &self,
        function: FunctionId,
        operand: Operand,
    ) -> Option<(Operation, &'program [Operand])> {
        let (label, index) = self.flow.functions[&function].definitions[operand.var()?]?;
        match &self.program.functions[function].blocks[label].instrs[index as usize] {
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

    fn narrow(&mut self, function: FunctionId, label: Label) -> Option<(Var, Node)> {
        let from = self.flow.functions[&function]
            .graph
            .only_predecessor(label)?;
        let end = &self.program.functions[function].blocks[from].end;
        let (tested, test) = match end.exit {
            Exit::Branch if end.targets[0] != end.targets[1] => {
                self.test(function, end.args[0], end.targets[0] == label)
            }
            Exit::Switch(ints) => (
                end.args[0],
                Test::Cases(
                    ints as usize,
                    end.targets.iter().map(|&target| target == label).collect(),
                ),
            ),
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

    pub(super) fn add_block(&mut self, function: FunctionId, label: Label) {
        self.nodes(function).narrowed[label] = self.narrow(function, label);
        let block = &self.program.functions[function].blocks[label];
        let mut operands = Vec::with_capacity(block.instrs.len() + 1);
        for (index, instr) in block.instrs.iter().enumerate() {
            let mut args: SmallVec<_> = instr
                .args
                .iter()
                .map(|&arg| self.operand(function, label, arg))
                .collect();
            let is_tail = index + 1 == block.instrs.len() && block.tail_call().is_some();
            let nodes = self.nodes(function);
            let to = if is_tail {
                nodes.result
            } else {
                nodes.var(instr.result)
            };
            self.add_instr(instr, &mut args, to);
            operands.push(args);
        }
        let args = block
            .end
            .args
            .iter()
            .map(|&arg| self.operand(function, label, arg))
            .collect();
        operands.push(self.add_end(function, label, args));
        self.nodes(function).operands[label] = operands;
    }

    /// Passes arguments to the parameters of a block, through which they are then used.
    fn pass(&mut self, args: &mut [Node], function: FunctionId, label: Label) {
        for (arg, &param) in args
            .iter_mut()
            .zip(&self.program.functions[function].blocks[label].params)
        {
            let param = self.nodes(function).var(param);
            self.include(std::mem::replace(arg, param), param);
        }
    }

    fn add_end(
        &mut self,
        function: FunctionId,
        label: Label,
        mut args: SmallVec<[Node; 3]>,
    ) -> SmallVec<[Node; 3]> {
        let end = &self.program.functions[function].blocks[label].end;
        match end.exit {
            Exit::Jump => self.pass(&mut args, function, end.targets[0]),
            Exit::Try => self.pass(&mut [self.common.exceptions], function, end.targets[1]),
            Exit::Branch | Exit::Switch(_) => {
                self.needed.push(args[0]);
                self.watch(args[0], Rule::Decide { function, label });
                return args;
            }
            Exit::Return => {
                let result = self.nodes(function).result;
                self.include(std::mem::replace(&mut args[0], result), result);
            }
            Exit::Raise(_) => self.include(args[0], self.common.exceptions),
            Exit::EndTry | Exit::Unreachable => {}
        }
        (0..end.targets.len()).for_each(|index| self.take_edge(function, label, index));
        args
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
        edges
            .into_iter()
            .for_each(|index| self.take_edge(function, label, index));
    }

    /// Adds the rules of an instruction. An argument that is only passed on is replaced by the node
    /// that tells whether it is used.
    fn add_instr(&mut self, instr: &Instr, args: &mut [Node], to: Node) {
        match instr.op {
            Op::Basic(operation) => self.add_operation(operation, instr, args, to),
            Op::Block(tag::FLOAT_ARRAY) => {
                self.uses(instr, args, to);
                self.add_plain(to, Shape::Tag(tag::FLOAT_ARRAY));
            }
            Op::Block(tag) => {
                let site = self.site(Shape::of(tag, instr.args.first()), args.len());
                for (index, arg) in args.iter_mut().enumerate() {
                    let field = self.flow.sites[site].fields[index].0;
                    self.include(std::mem::replace(arg, field), field);
                }
                self.add_site(to, site);
            }
            Op::Field(index) => {
                self.depend(to, args[0]);
                self.watch(args[0], Rule::Capture);
                self.watch(
                    args[0],
                    Rule::Load {
                        index: Some(index),
                        to,
                    },
                );
            }
            Op::Keep => self.needed.push(args[0]),
            Op::InitField(index) => self.add_store(args, Some(index)),
            Op::Call(callee) => {
                self.enter(callee);
                self.pass(args, callee, ENTRY);
                let result = self.nodes(callee).result;
                self.include(result, to);
            }
            Op::Apply => {
                let Some((&mut closure, args)) = args.split_last_mut() else {
                    return;
                };
                args.iter_mut().for_each(|arg| *arg = self.copy_of(*arg));
                self.needed.push(closure);
                self.watch(
                    closure,
                    Rule::Apply {
                        args: Rc::from(&*args),
                        to,
                    },
                );
            }
            Op::Primitive(id) => self.add_primitive(id, instr, args, to),
            Op::Effect(_) | Op::Refuse(_) | Op::Assign(_) | Op::Fetch(_) => {
                args.iter()
                    .for_each(|&arg| self.include(arg, self.common.escape));
                self.add_unknown(to);
                self.add_unknown(self.common.exceptions);
            }
        }
    }

    /// Makes the arguments used if the instruction has an effect or a result that is.
    pub(super) fn uses(&mut self, instr: &Instr, args: &[Node], to: Node) {
        if self.program.has_effect(instr) {
            self.needed.extend(args);
        } else {
            args.iter().for_each(|&arg| self.depend(to, arg));
        }
    }

    /// A store of the last argument into the first, which is needed only if the field is read.
    fn add_store(&mut self, args: &mut [Node], index: Option<u32>) {
        let Some((value, others)) = args.split_last_mut() else {
            return;
        };
        *value = self.copy_of(*value);
        others.iter().for_each(|&other| self.depend(*value, other));
        self.watch(
            others[0],
            Rule::Store {
                index,
                from: *value,
            },
        );
    }

    fn add_operation(&mut self, operation: Operation, instr: &Instr, args: &mut [Node], to: Node) {
        use Operation::*;
        let index = instr
            .args
            .get(1)
            .and_then(|index| index.index())
            .map(|index| index as u32);
        if let set_field | store_field = operation {
            return self.add_store(args, index);
        }
        self.uses(instr, args, to);
        match operation {
            field => self.watch(args[0], Rule::Load { index, to }),
            get_any => self.add_element(args[0], to),
            method => {
                let table = self.node();
                self.depend(to, table);
                self.watch(
                    args[0],
                    Rule::Load {
                        index: Some(0),
                        to: table,
                    },
                );
                self.watch(table, Rule::Load { index: None, to });
                self.add_ints(to, Ints::one(0));
            }
            block_tag | any_tag => self.watch(args[0], Rule::Tag { to }),
            set_any => self.watch(
                args[0],
                Rule::Store {
                    index: None,
                    from: args[2],
                },
            ),
            _ if operation.class() == Class::Write => self.watch(args[0], Rule::Touch),
            _ if operation.class() == Class::Allocate => {
                match Boxed::made_by(instr.op, &instr.args) {
                    Some((kind, _)) => self.add_plain(to, Shape::Boxed(kind)),
                    None => self.add_unknown(to),
                }
            }
            _ if operation.class() == Class::Pure
                && operation.result() == Repr::Value
                && operation.operands()[0] == Repr::Value =>
            {
                let args = [args[0], args[args.len() - 1]];
                args.into_iter().for_each(|arg| {
                    self.watch(
                        arg,
                        Rule::Compute {
                            operation,
                            args,
                            to,
                        },
                    )
                });
            }
            _ => self.add_ints(to, Ints::Any),
        }
    }

    /// Adds the elements of arrays. A float among them may have been unboxed and changed since.
    pub(super) fn add_element(&mut self, arrays: Node, to: Node) {
        self.watch(arrays, Rule::LoadElement { to });
        self.watch(to, Rule::Rebox { to });
    }

    pub(super) fn compute(&mut self, operation: Operation, args: [Node; 2], to: Node) {
        let [a, b] = args.map(|arg| &self.flow.sets[arg]);
        if a.is_empty() || b.is_empty() {
            return;
        }
        let [left, right] = args.map(|arg| self.flow.constant(arg));
        let ints = match operation {
            Operation::is_int => Ints::booleans(a.has_blocks(), a.all_ints() != Ints::NONE),
            Operation::eq => {
                let share_site = match (a.sites.as_slice(), b.sites.as_slice()) {
                    _ if a.unknown || b.unknown => a.has_blocks() && b.has_blocks(),
                    ([one], many) | (many, [one]) => many.binary_search(one).is_ok(),
                    _ => a.has_blocks() && b.has_blocks(),
                };
                Ints::booleans(
                    left.is_none() || left != right,
                    share_site || a.all_ints().intersection(b.all_ints()) != Ints::NONE,
                )
            }
            _ => {
                let is_test =
                    matches!(operation, Operation::lt | Operation::below | Operation::not);
                let results = |constant: i32, others: &Set, swap: bool| {
                    let members = others.ints.members().filter(|_| {
                        !others.has_blocks() && (is_test || others.ints.single().is_some())
                    })?;
                    members.into_iter().try_fold(Ints::NONE, |all, member| {
                        let operands = if swap {
                            [member, constant]
                        } else {
                            [constant, member]
                        };
                        let bits = fold(
                            operation,
                            operands.map(|int| ocaml_riot_vm::Value::int(int).bits().into()),
                        )?;
                        Some(all.union(Ints::one(bits as i32 >> 1)))
                    })
                };
                let exact = match (left, right) {
                    _ if operation == Operation::not => results(0, a, true),
                    (Some(Operand::Int(constant)), _) => results(constant, b, false),
                    (_, Some(Operand::Int(constant))) => results(constant, a, true),
                    _ => None,
                };
                exact.unwrap_or(if is_test {
                    Ints::booleans(true, true)
                } else {
                    Ints::Any
                })
            }
        };
        self.add_ints(to, ints);
    }
}
