//! Applies what [`flow`](crate::flow) has found: removes what cannot run, replaces constants and
//! unused values, makes calls direct, and picks cheaper operations by their [`types`].

mod records;
mod types;

use super::methods;
use crate::flow::{Flow, Kind, Node, Nodes};
use crate::ir::{Operation::*, *};
use crate::options::{Enabled, Pass};
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::Returns;

/// `expands` allows new code that needs a further analysis to pay.
pub fn run(program: &mut Program, flow: &Flow, enabled: Enabled, expands: bool) {
    let mut comparers = expands.then(records::Comparers::default);
    let functions = program.live_functions();
    // These are about to be fitted to the closures that exist now, so new ones need their own.
    program.partials.clear();
    for (id, object) in &mut program.objects {
        match object.life {
            Life::Literal => object.constant |= !flow.is_written(id),
            Life::Droppable if !flow.is_droppable(id) => object.life = Life::Permanent,
            _ => {}
        }
    }
    spread_permanence(program, flow);
    if enabled.has(Pass::DeadValues) {
        clear_unused_fields(program, flow);
    }
    for id in functions {
        match flow.functions.get(&id) {
            Some(nodes) if nodes.reaches(ENTRY) => {
                program.with_function(id, |function, program| {
                    Rewriter {
                        function,
                        program,
                        flow,
                        nodes,
                        enabled,
                        comparers: comparers.as_mut(),
                        instrs: Vec::new(),
                        at: Place::default(),
                    }
                    .run();
                })
            }
            // Its closure may still be made, and given some of its arguments.
            _ => {
                let Function { name, arity, .. } = &program.functions[id];
                program.functions[id] = Builder::closure(name.clone(), *arity).0.function;
            }
        }
    }
    program.prune();
}

/// What a permanent value of the top level is made of is permanent too, unless it is replaced.
fn spread_permanence(program: &mut Program, flow: &Flow) {
    let Some(nodes) = flow.functions.get(&program.toplevel) else {
        return;
    };
    let mut last_locals = std::mem::take(&mut program.last_locals);
    if !last_locals.is_empty() && flow.runs_own_code_at_end(program) {
        last_locals.clear();
    }
    let Function { blocks, vars, .. } = &mut program.functions[program.toplevel];
    // Freeing these would be of no use to anything.
    for var in last_locals {
        vars.get_mut(var)
            .into_iter()
            .for_each(|local| local.is_permanent = true);
    }
    let instrs = blocks.values().flat_map(|block| &block.instrs);
    for instr in instrs.rev() {
        if matches!(instr.op, Op::Block(_)) && vars[instr.result].is_permanent {
            let is_stable = |&(index, _): &_| flow.is_stable(nodes.var(instr.result), index);
            for (_, &part) in instr.args.iter().enumerate().filter(is_stable) {
                match part {
                    Operand::Var(var) => vars[var].is_permanent = true,
                    Operand::Object(id) if program.objects[id].life == Life::Droppable => {
                        program.objects[id].life = Life::Permanent
                    }
                    _ => {}
                }
            }
        }
    }
}

fn clear_unused_fields(program: &mut Program, flow: &Flow) {
    for (id, object) in &mut program.objects {
        let is_known = program.known.exceptions.contains(&id) || id == program.known.out_of_bounds;
        if let (Content::Fields(_, fields), Some(nodes), false) =
            (&mut object.content, flow.fields(id), is_known)
        {
            fields
                .iter_mut()
                .zip(nodes)
                .filter(|(_, (node, _))| !flow.is_used(*node))
                .for_each(|(unused, _)| *unused = UNIT);
        }
    }
}

struct Rewriter<'a> {
    function: &'a mut Function,
    program: &'a mut Program,
    flow: &'a Flow,
    nodes: &'a Nodes,
    enabled: Enabled<'a>,
    comparers: Option<&'a mut records::Comparers>,
    /// The block so far.
    instrs: Vec<Instr>,
    at: Place,
}

impl Rewriter<'_> {
    fn run(&mut self) {
        for (var, variable) in &mut self.function.vars {
            let node = self.nodes.var(var);
            match self.flow.kind(node).filter(|_| !self.flow.is_empty(node)) {
                Some(Kind::Boxed(kind)) => variable.boxed = Some(kind),
                Some(Kind::Int) => variable.is_int = true,
                _ => {}
            }
            variable.readable_fields = self.flow.readable_fields(node);
            variable.has_identity =
                self.flow.has_identity(node) || self.flow.is_watched(node, self.program);
        }
        // A watched box may still become a constant, which like a literal never dies.
        for instr in self
            .function
            .blocks
            .values()
            .flat_map(|block| &block.instrs)
        {
            if Boxed::made_by(instr.op, &instr.args).is_some() {
                let node = self.nodes.var(instr.result);
                self.function.vars[instr.result].has_identity = self.flow.has_identity(node);
            }
        }
        for call in self.function.blocks.values().filter_map(Block::tail_call) {
            self.function.vars[call.result].has_identity =
                self.flow.has_identity(self.nodes.result);
        }
        let mut replaced = rustc_hash::FxHashMap::default();
        for label in self.function.blocks.keys() {
            if self.nodes.reaches(label) {
                self.block(label, &mut replaced);
            }
        }
        self.function.substitute(&replaced);
        clean(self.function, self.program);
        check::after("rewrite", self.function);
    }

    fn block(&mut self, label: Label, replaced: &mut rustc_hash::FxHashMap<Var, Operand>) {
        let is_tail_call = self.function.blocks[label].tail_call().is_some();
        let instrs = std::mem::take(&mut self.function.blocks[label].instrs);
        let mut end = std::mem::take(&mut self.function.blocks[label].end);
        let (nodes, count) = (&self.nodes.operands[label], instrs.len());
        for (index, (mut instr, nodes)) in instrs.into_iter().zip(nodes).enumerate() {
            let passed_on = match instr.op {
                Op::Block(tag::FLOAT_ARRAY) => 0,
                Op::Block(_) | Op::Call(_) => instr.args.len(),
                Op::Apply => instr.args.len() - 1,
                _ => 0,
            };
            let is_store = matches!(
                instr.op,
                Op::InitField(_) | Op::Basic(set_field | store_field)
            );
            if is_store
                && self.enabled.has(Pass::DeadValues)
                && !self.flow.is_used(nodes[nodes.len() - 1])
            {
                continue;
            }
            self.operands(&mut instr.args, nodes, passed_on);
            let (result, op) = (instr.result, instr.op);
            self.at = instr.at;
            match self.improve(&instr, nodes) {
                Some(Operand::Var(last))
                    if self.instrs.last().is_some_and(|instr| instr.result == last) =>
                {
                    let last = self.instrs.len() - 1;
                    self.instrs[last].result = result;
                }
                Some(value) => drop(replaced.insert(result, value)),
                None => self.instrs.push(instr),
            }
            let never_returns = match op {
                Op::Primitive(id) => self.program.primitives[id].returns == Returns::Never,
                _ => {
                    op.is_call()
                        && !(is_tail_call && index + 1 == count)
                        && self.flow.is_empty(self.nodes.var(result))
                }
            };
            // What follows may keep values alive during the call.
            if never_returns && !self.program.observes_lifetimes {
                self.function.blocks[label].instrs = std::mem::take(&mut self.instrs);
                return;
            }
        }
        if !is_tail_call {
            let passed_on = if matches!(end.exit, Exit::Jump | Exit::Return) {
                end.args.len()
            } else {
                0
            };
            self.operands(&mut end.args, &nodes[count], passed_on);
        }
        if matches!(end.exit, Exit::Branch | Exit::Switch(_)) {
            let taken: Vec<_> = (0..end.targets.len())
                .map(|index| self.nodes.takes(label, index))
                .collect();
            self.retarget(&mut end, &taken);
        }
        self.function.blocks[label].instrs = std::mem::take(&mut self.instrs);
        self.function.blocks[label].end = end;
    }

    /// Sends the edges that are never taken to where the one before them goes, so that a table can end early.
    fn retarget(&self, end: &mut End, taken: &[bool]) {
        let Some(first) = taken.iter().position(|&taken| taken) else {
            return *end = End::default();
        };
        let mut live = end.targets[first];
        for (target, &taken) in end.targets.iter_mut().zip(taken) {
            live = if taken { *target } else { live };
            *target = live;
        }
        if let Exit::Switch(ints) = end.exit {
            let ints = ints as usize;
            let length = |taken: &[bool]| {
                taken
                    .iter()
                    .rposition(|&taken| taken)
                    .map_or(0, |last| last + 1)
            };
            end.targets.truncate(ints + length(&taken[ints..]));
            end.targets.drain(length(&taken[..ints])..ints);
            end.exit = Exit::Switch(length(&taken[..ints]) as u32);
        }
    }

    /// Replaces constants, and among the first `passed_on` operands, those that are not used.
    fn operands(&self, args: &mut [Operand], nodes: &[Node], passed_on: usize) {
        for (index, (arg, &node)) in args.iter_mut().zip(nodes).enumerate() {
            if index < passed_on && self.enabled.has(Pass::DeadValues) && !self.flow.is_used(node) {
                *arg = Operand::from_bits(self.function.repr(*arg), 1);
            } else if let Some(constant) = arg
                .var()
                .and_then(|var| self.flow.constant(self.nodes.var(var)))
            {
                *arg = constant;
            }
        }
    }

    fn emit(&mut self, op: impl Into<Op>, args: &[Operand]) -> Operand {
        self.function.emit(&mut self.instrs, op, args, self.at)
    }

    /// Writes something better for an instruction, and gives its result.
    fn improve(&mut self, instr: &Instr, nodes: &[Node]) -> Option<Operand> {
        let args = instr.args.as_slice();
        match instr.op {
            Op::Apply if self.enabled.has(Pass::DirectCalls) => {
                let target = self.flow.code(nodes[nodes.len() - 1])?;
                let last = self
                    .program
                    .apply_known(self.function, &mut self.instrs, target, instr);
                Some(self.emit(last.op, &last.args))
            }
            Op::Basic(method) if self.enabled.has(Pass::Methods) && self.comparers.is_some() => {
                let (Operand::Int(label), true) =
                    (args[1], self.flow.is_used(self.nodes.var(instr.result)))
                else {
                    return None;
                };
                let slot = methods::common_slot(self.program, &self.flow.tables(nodes[0])?, label)?;
                let table = self.emit(field, &[args[0], UNIT]);
                Some(self.emit(Op::Field(slot as u32), &[table]))
            }
            Op::Wide(_) if !self.flow.is_used(self.nodes.var(instr.result)) => Some(UNIT),
            Op::Keep
                if args[0].is_constant()
                    || match self.flow.kind(nodes[0]) {
                        Some(Kind::Int) => true,
                        Some(Kind::Boxed(Boxed::Float | Boxed::Single)) => {
                            !self.flow.is_watched(nodes[0], self.program)
                        }
                        _ => false,
                    } =>
            {
                Some(UNIT)
            }
            _ if !self.enabled.has(Pass::Types) => None,
            Op::Basic(operation) => self.access(operation, args, nodes),
            Op::Primitive(id) => self.specialise(self.program.primitives[id].roles, args, nodes),
            _ => None,
        }
    }
}
