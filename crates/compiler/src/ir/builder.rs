//! Writing a function from its first instruction to its last.

use super::*;

pub struct Builder {
    pub function: Function,
    pub current: Label,
    /// The position that new instructions get.
    pub at: Place,
}

impl Builder {
    /// Starts a function that is only called directly, and gives its parameters.
    pub fn new(name: Arc<str>, params: usize) -> (Self, Vec<Operand>) {
        let function = Function {
            name,
            ..Function::default()
        };
        let mut builder = Self {
            function,
            current: ENTRY,
            at: Place::default(),
        };
        let (_, params) = builder.block_with(params);
        (builder, params)
    }

    /// Starts the function of a closure, which is the last of the parameters.
    pub fn closure(name: Arc<str>, arity: usize) -> (Self, Vec<Operand>) {
        let (mut builder, params) = Self::new(name, arity + 1);
        builder.function.arity = arity;
        (builder, params)
    }

    pub fn block(&mut self) -> Label {
        self.block_with(0).0
    }

    pub fn block_with(&mut self, params: usize) -> (Label, Vec<Operand>) {
        let params: Vec<_> = (0..params)
            .map(|_| self.function.new_var(Repr::Value))
            .collect();
        let operands = params.iter().map(|&param| param.into()).collect();
        (
            self.function.blocks.push(Block {
                params,
                ..Block::default()
            }),
            operands,
        )
    }

    pub fn push(&mut self, op: impl Into<Op>, args: &[Operand]) -> Operand {
        let mut instrs = std::mem::take(&mut self.function.blocks[self.current].instrs);
        let result = self.function.emit(&mut instrs, op, args, self.at);
        self.function.blocks[self.current].instrs = instrs;
        result
    }

    pub fn boxed(&mut self, kind: Boxed, number: Operand) -> Operand {
        let (op, args) = kind.boxing(number);
        self.push(op, &args)
    }

    /// Calls a primitive with OCaml's values, which it may take and return unboxed.
    pub fn primitive(&mut self, program: &Program, id: PrimitiveId, args: &[Operand]) -> Operand {
        let mut instrs = std::mem::take(&mut self.function.blocks[self.current].instrs);
        let result = self
            .function
            .emit_primitive(&mut instrs, program, id, args, self.at);
        self.function.blocks[self.current].instrs = instrs;
        result
    }

    pub fn end(&mut self, exit: Exit, args: &[Operand], targets: &[Label]) {
        self.function.blocks[self.current].end = End::new(exit, args, targets, self.at);
    }

    /// Ends the block, and goes on in a new one that is its first target.
    pub fn end_and_continue(&mut self, exit: Exit, args: &[Operand], others: &[Label]) {
        let next = self.block();
        self.end(exit, args, &[&[next], others].concat());
        self.current = next;
    }

    /// Writes code that runs only if `condition` holds.
    pub fn when(&mut self, condition: Operand, body: impl FnOnce(&mut Self)) {
        let after = self.block();
        self.end_and_continue(Exit::Branch, &[condition], &[after]);
        body(self);
        self.end(Exit::Jump, &[], &[after]);
        self.current = after;
    }

    /// Writes code whose exceptions are dropped.
    pub fn ignoring_exceptions(&mut self, body: impl FnOnce(&mut Self)) {
        let (handler, after) = (self.block_with(1).0, self.block());
        self.end_and_continue(Exit::Try, &[], &[handler]);
        body(self);
        self.end(Exit::EndTry, &[], &[after]);
        self.current = handler;
        self.end(Exit::Jump, &[], &[after]);
        self.current = after;
    }

    pub fn returning(mut self, result: Operand) -> Function {
        self.end(Exit::Return, &[result], &[]);
        self.function
    }
}

impl Function {
    /// Appends the call of a primitive to `instrs`, with the unboxing and boxing that it needs.
    pub fn emit_primitive(
        &mut self,
        instrs: &mut Vec<Instr>,
        program: &Program,
        id: PrimitiveId,
        args: &[Operand],
        at: Place,
    ) -> Operand {
        use ocaml_riot_vm::{Returns, Use};
        let primitive = &program.primitives[id];
        let passed = args
            .iter()
            .zip(primitive.arguments)
            .map(|(&arg, usage)| match usage {
                Use::Float => self.emit(instrs, Operation::unbox_float, &[arg], at),
                Use::Single | Use::Int32 => self.emit(instrs, Operation::unbox32, &[arg], at),
                Use::Int64 => self.emit(instrs, Operation::unbox64, &[arg], at),
                Use::Unit => UNIT,
                _ => arg,
            });
        let passed: Vec<_> = passed.collect();
        let result = self.emit(instrs, Op::Primitive(id), &passed, at);
        let kind = match primitive.returns {
            Returns::Float => Boxed::Float,
            Returns::Single => Boxed::Single,
            Returns::Int32 => Boxed::Int32,
            Returns::Nativeint => Boxed::Nativeint,
            Returns::Int64 => Boxed::Int64,
            Returns::Unit => return UNIT,
            _ => return result,
        };
        if let Operand::Var(var) = result {
            self.vars[var].repr = kind.unbox().result();
        }
        let (op, args) = kind.boxing(result);
        self.emit(instrs, op, &args, at)
    }
}
