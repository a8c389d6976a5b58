//! The rules that each instruction adds, once its block is found to run.

use super::methods::Message;
use super::*;
use ocaml_riot_image::block::tag;

use std::rc::Rc;

impl Analysis<'_> {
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
            for (index, instr) in (0..).zip(&block.instrs) {
                definitions[instr.result] = Some((label, index));
            }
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

    pub(super) fn nodes(&mut self, function: FunctionId) -> &mut Nodes {
        self.flow
            .functions
            .get_mut(&function)
            .expect("a function is declared before it is entered")
    }

    pub(super) fn enter(&mut self, function: FunctionId) {
        self.declare(function);
        self.reach(function, ENTRY);
    }

    pub(super) fn reach(&mut self, function: FunctionId, label: Label) {
        if !std::mem::replace(&mut self.nodes(function).reached[label], true) {
            self.new_blocks.push((function, label));
        }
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

            let nodes = self.nodes(function);
            let to = if block.is_tail_call(index) {
                nodes.result
            } else {
                nodes.var(instr.result)
            };
            let lookup = Lookup::of(instr, |var| self.defining_instr(function, var));
            self.add_instr(instr, lookup, &mut args, to);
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

    /// Adds the rules of an instruction. An argument that is only passed on is replaced by the node
    /// that tells whether it is used. `lookup` is set if it calls a method.
    fn add_instr(&mut self, instr: &Instr, lookup: Option<Lookup>, args: &mut [Node], to: Node) {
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
            Op::InitField(index) => self.add_store(args, |from| Rule::Complete { index, from }),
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
                let args = Rc::<[Node]>::from(&*args);
                match lookup {
                    None => self.watch(closure, Rule::Apply { args, to }),
                    Some(lookup) => {
                        let receiver = args[0];
                        let message = Message {
                            lookup,
                            closure,
                            args,
                            to,
                        };
                        self.watch(receiver, Rule::Send(Rc::new(message)));
                    }
                }
            }
            Op::Primitive(id) => self.add_primitive(id, instr, args, to),
            Op::Effect(opcode) => self.add_effect(opcode, args, to),
            Op::Wide(_) => self.add_ints(to, Ints::Any),
            Op::Refuse(_) | Op::Assign(_) | Op::Fetch(_) => {
                for &arg in args.iter() {
                    self.include(arg, self.common.escape);
                }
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
    fn add_store(&mut self, args: &mut [Node], rule: impl FnOnce(Node) -> Rule) {
        let Some((value, others)) = args.split_last_mut() else {
            return;
        };
        *value = self.copy_of(*value);
        others.iter().for_each(|&other| self.depend(*value, other));
        self.watch(others[0], rule(*value));
    }

    fn add_operation(&mut self, operation: Operation, instr: &Instr, args: &mut [Node], to: Node) {
        use Operation::*;
        let index = instr
            .args
            .get(1)
            .and_then(|index| index.index())
            .map(|index| index as u32);
        if let set_field | store_field = operation {
            return self.add_store(args, |from| Rule::Store { index, from });
        }
        self.uses(instr, args, to);
        match operation {
            field => self.watch(args[0], Rule::Load { index, to }),
            get_any => self.watch(args[0], Rule::LoadElement { to }),
            method => match instr.args[1] {
                Operand::Int(label) => self.look_up(args[0], Some(Lookup::Label(label)), to),
                _ => self.look_up(args[0], None, to),
            },
            block_tag | any_tag => self.watch(args[0], Rule::Tag { to }),
            set_any => self.watch(
                args[0],
                Rule::Store {
                    index: None,
                    from: args[2],
                },
            ),
            blank if instr.args[0] == Operand::Int(tag::CUSTOM.into()) => {
                self.add_plain(to, Shape::Tag(tag::CUSTOM))
            }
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
                self.compared.extend((operation == eq).then_some(args));
                for arg in args {
                    self.watch(
                        arg,
                        Rule::Compute {
                            operation,
                            args,
                            to,
                        },
                    );
                }
            }
            _ => self.add_ints(to, Ints::Any),
        }
    }
}
