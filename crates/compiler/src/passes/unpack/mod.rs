//! Passes the contents of a block in place of the block: to a function, back from one, or through
//! the joins on the way. That is how tupled arguments, several results, boxed arguments and the
//! closures of local functions are never allocated.
//!
//! A parameter or a result is unpacked only if nothing is ever done with its block but to read
//! fields that never change. Whoever passes the block then reads those instead. No block is made
//! anew, so identity is safe, no handler meets another allocation, and nothing lives longer.
//!
//! Needs [`Variable::readable_fields`] to be true of the program as it is.

mod plan;

use crate::ir::{Operand::Int, *};
use ocaml_riot_image::block::tag;
use plan::{Carrier, Plan};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most results of a function.
const MAX_RESULTS: usize = 4;

/// Unpacks parameters, and tells whether there were any.
pub fn parameters(program: &mut Program) -> bool {
    run(program, false)
}

/// Unpacks results too. All but the first wait in [`KnownObjects::results`], which the collector
/// does not look at. So nothing may come between them and the return: no pass may follow this one.
pub fn results(program: &mut Program) {
    run(program, true);
}

/// Brings up to date which fields of each variable can be read.
pub fn annotate(program: &mut Program, flow: &crate::flow::Flow) {
    for (&id, nodes) in &flow.functions {
        for (var, variable) in &mut program.functions[id].vars {
            variable.readable_fields = flow.readable_fields(nodes.var(var));
        }
    }
}

fn run(program: &mut Program, with_results: bool) -> bool {
    program.prune();
    let reach = Reach::of(program);
    let plan = plan::make(program, &reach, with_results);
    if plan.is_empty() {
        return false;
    }
    let of_results = |(carrier, reads): (&Carrier, &Vec<Op>)| {
        matches!(carrier, Carrier::Result(_)).then_some(reads.len())
    };
    if let Some(most @ 2..) = plan.iter().filter_map(of_results).max() {
        let words = Content::Words(tag::ABSTRACT, vec![0; most - 1]);
        program.known.results = Some(program.object(words, Life::Permanent));
    }
    let params: FxHashMap<_, _> = reach
        .functions()
        .map(|id| (id, program.functions[id].params().to_vec()))
        .collect();
    let mut workers = FxHashMap::default();
    for id in reach.functions() {
        let is_unpacked = |&param: &Var| plan.contains_key(&Carrier::Var(id, param));
        if reach.in_closures.contains(&id) && params[&id].iter().any(is_unpacked) {
            workers.insert(id, program.functions.push(Function::default()));
        }
    }
    let signatures = Signatures {
        plan,
        params,
        workers,
    };
    for id in reach.functions() {
        program.with_function(id, |function, program| {
            signatures.rewrite(id, function, program);
            if let Some(&worker) = signatures.workers.get(&id) {
                let wrapper = signatures.wrapper(id, function, program);
                program.functions[worker] = std::mem::replace(function, wrapper);
            }
        });
    }
    true
}

struct Signatures {
    plan: Plan,
    /// The parameters that each function had.
    params: FxHashMap<FunctionId, Vec<Var>>,
    /// Where the body of a function has gone whose closure must keep its parameters.
    workers: FxHashMap<FunctionId, FunctionId>,
}

impl Signatures {
    /// Gives a function its new parameters and results, and fits its calls to those of others.
    fn rewrite(&self, id: FunctionId, function: &mut Function, program: &Program) {
        let tail_calls = |function: &Function| -> Vec<_> {
            let calls = function.blocks.iter();
            calls
                .filter_map(|(label, block)| Some((label, block.tail_call()?.at)))
                .collect()
        };
        let earlier: FxHashSet<_> = tail_calls(function).into_iter().map(|(_, at)| at).collect();
        let mut rewriter = Rewriter::new(self, id, function, program);
        rewriter.run();
        if !rewriter.has_changed {
            return;
        }
        clean(function, program);
        // A call whose first result is now returned at once must keep its place in backtraces.
        for (label, at) in tail_calls(function) {
            if !earlier.contains(&at) {
                let result = function.blocks[label].end.args[0];
                let keep = function.instr(Repr::Value, Op::Keep, &[result], at);
                function.blocks[label].instrs.push(keep);
            }
        }
        check::after("unpack", function);
    }

    /// The function that takes the arguments of a closure apart, and ends in its worker.
    fn wrapper(&self, id: FunctionId, worker: &Function, program: &Program) -> Function {
        let (mut builder, params) = Builder::closure(worker.name.clone(), worker.arity);
        let result = builder.push(Op::Call(id), &params);
        let mut wrapper = builder.returning(result);
        let mut rewriter = Rewriter::blank(self, id, &mut wrapper, program);
        let call = rewriter.function.blocks[ENTRY].instrs[0].clone();
        rewriter.call(call, id, true);
        rewriter.function.blocks[ENTRY].instrs = std::mem::take(&mut rewriter.instrs);
        wrapper
    }
}

struct Rewriter<'a> {
    signatures: &'a Signatures,
    id: FunctionId,
    function: &'a mut Function,
    program: &'a Program,
    /// What a read of a variable gives, if the variable is unpacked or its block is made here.
    contents: FxHashMap<(Var, Op), Operand>,
    /// The results of the reads that are gone.
    values: FxHashMap<Var, Operand>,
    /// The block so far.
    instrs: Vec<Instr>,
    has_changed: bool,
}

impl<'a> Rewriter<'a> {
    fn blank(
        signatures: &'a Signatures,
        id: FunctionId,
        function: &'a mut Function,
        program: &'a Program,
    ) -> Self {
        Self {
            signatures,
            id,
            function,
            program,
            contents: FxHashMap::default(),
            values: FxHashMap::default(),
            instrs: Vec::new(),
            has_changed: false,
        }
    }

    /// Starts with a variable for each part of each variable that is unpacked.
    fn new(
        signatures: &'a Signatures,
        id: FunctionId,
        function: &'a mut Function,
        program: &'a Program,
    ) -> Self {
        let mut rewriter = Self::blank(signatures, id, function, program);
        for var in rewriter.function.vars.keys() {
            for &read in rewriter.reads(Carrier::Var(id, var)).unwrap_or_default() {
                let part = rewriter.function.new_var(match read {
                    Op::Basic(unbox) => unbox.result(),
                    _ => Repr::Value,
                });
                rewriter.contents.insert((var, read), part.into());
            }
        }
        for instr in rewriter.function.instrs() {
            if let Some((kind, number)) = Boxed::made_by(instr.op, &instr.args) {
                let read = kind.unbox().into();
                rewriter.contents.insert((instr.result, read), number);
            } else if let Op::Block(_) = instr.op {
                let fields = (0..u16::BITS).zip(&instr.args);
                let fields = fields.map(|(index, &arg)| ((instr.result, Op::Field(index)), arg));
                rewriter.contents.extend(fields);
            }
        }
        rewriter
    }

    /// The reads whose results take the place of a carrier, if it is unpacked.
    fn reads(&self, carrier: Carrier) -> Option<&'a [Op]> {
        self.signatures.plan.get(&carrier).map(Vec::as_slice)
    }

    /// The variables that take the place of one that is unpacked.
    fn parts(&self, var: Var) -> Option<Vec<Var>> {
        let reads = self.reads(Carrier::Var(self.id, var))?.iter();
        reads
            .map(|&read| self.contents[&(var, read)].var())
            .collect()
    }

    fn run(&mut self) {
        let mut new_params = Vec::new();
        for label in self.function.blocks.keys() {
            self.block(label);
            let params = self.function.blocks[label].params.iter();
            let params = params.flat_map(|&param| self.parts(param).unwrap_or(vec![param]));
            new_params.push(params.collect());
        }
        for (block, params) in self.function.blocks.values_mut().zip(new_params) {
            self.has_changed |= block.params != params;
            block.params = params;
        }
        self.function.substitute(&self.values);
    }

    fn block(&mut self, label: Label) {
        let block = &mut self.function.blocks[label];
        let tail_call = block.tail_call().map(|call| call.result);
        let mut end = std::mem::take(&mut block.end);
        for instr in std::mem::take(&mut block.instrs) {
            let read = instr.args.first().and_then(|arg| arg.var());
            let read = read.filter(|&var| self.reads(Carrier::Var(self.id, var)).is_some());
            if let Op::Call(callee) = instr.op {
                let is_tail = tail_call == Some(instr.result);
                self.call(instr, callee, is_tail);
            } else if let Some(var) = read {
                let value = self.contents[&(var, instr.op)];
                self.values.insert(instr.result, value);
            } else {
                self.instrs.push(instr);
            }
        }
        if end.exit == Exit::Jump {
            let params = self.function.blocks[end.targets[0]].params.clone();
            end.args = self.pass(&end.args, self.id, &params, end.at);
        } else if let (Exit::Return, None, Some(reads)) =
            (end.exit, tail_call, self.reads(Carrier::Result(self.id)))
        {
            let results = self.take_apart(end.args[0], reads, end.at);
            end.args[0] = results.first().copied().unwrap_or(UNIT);
            for (index, &result) in (0..).zip(results.iter().skip(1)) {
                let args = [self.waiting_results(), Int(index), result];
                (self.function).emit(&mut self.instrs, Operation::store_field, &args, end.at);
            }
        }
        let block = &mut self.function.blocks[label];
        (block.instrs, block.end) = (std::mem::take(&mut self.instrs), end);
    }

    fn waiting_results(&self) -> Operand {
        let results = self.program.known.results;
        Operand::Object(results.expect("it is made for a function with several results"))
    }

    fn call(&mut self, mut call: Instr, callee: FunctionId, is_tail: bool) {
        let Signatures {
            params, workers, ..
        } = self.signatures;
        call.args = self.pass(&call.args, callee, &params[&callee], call.at);
        call.op = Op::Call(workers.get(&callee).copied().unwrap_or(callee));
        let (parts, at) = (
            (!is_tail).then(|| self.parts(call.result)).flatten(),
            call.at,
        );
        self.has_changed |= parts.is_some();
        let mut parts = parts.into_iter().flatten();
        call.result = parts.next().unwrap_or(call.result);
        self.instrs.push(call);
        for (index, result) in (0..).zip(parts) {
            self.instrs.push(Instr {
                result,
                op: Operation::field.into(),
                args: [self.waiting_results(), Int(index)][..].into(),
                at,
            });
        }
    }

    /// The arguments for what have become of these parameters of the function `owner`.
    fn pass(&mut self, args: &[Operand], owner: FunctionId, params: &[Var], at: Place) -> Operands {
        let mut passed = Operands::new();
        for (&arg, &param) in args.iter().zip(params) {
            match self.reads(Carrier::Var(owner, param)) {
                Some(reads) => passed.extend(self.take_apart(arg, reads, at)),
                None => passed.push(arg),
            }
        }
        passed
    }

    fn take_apart(&mut self, block: Operand, reads: &[Op], at: Place) -> Operands {
        self.has_changed = true;
        let part = |&read: &Op| {
            let known = match (block, read) {
                (Operand::Var(var), _) => self.contents.get(&(var, read)),
                (Operand::Object(id), Op::Field(index)) => {
                    let fields = self.program.objects[id].content.fields();
                    fields.get(index as usize)
                }
                _ => None,
            };
            let known = known.copied();
            known.unwrap_or_else(|| self.function.emit(&mut self.instrs, read, &[block], at))
        };
        reads.iter().map(part).collect()
    }
}
