//! A function, and the edits that many passes make to one.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub repr: Repr,
    /// Set if flow analysis found that it always holds such a box.
    pub boxed: Option<Boxed>,
    /// Set if flow analysis found that it always holds an int.
    pub is_int: bool,
    /// A bit for each of the first fields that flow analysis found all its values to have, and never to change.
    pub readable_fields: u16,
    /// Whether the program may tell its block from an equal one, as `==` does. Until flow analysis
    /// has ruled that out, a closure or a box here is neither copied nor shared.
    pub has_identity: bool,
    /// Set in the top level for a value of a module, which lives as long as the program.
    pub is_permanent: bool,
}

#[derive(Clone, Debug, PartialEq, Default)]
pub struct Function {
    pub name: Arc<str>,
    /// How many arguments its closure takes.
    pub arity: usize,
    pub blocks: PrimaryMap<Label, Block>,
    pub vars: PrimaryMap<Var, Variable>,
}

impl Function {
    pub fn new_var(&mut self, repr: Repr) -> Var {
        self.vars.push(Variable {
            repr,
            boxed: None,
            is_int: false,
            readable_fields: 0,
            has_identity: true,
            is_permanent: false,
        })
    }

    /// Whether keeping `operand` for longer may keep more than a few words of the heap alive.
    pub fn may_hold_heap(&self, operand: Operand) -> bool {
        operand.var().is_some_and(|var| {
            let variable = self.vars[var];
            variable.repr == Repr::Value && !variable.is_int && variable.boxed.is_none()
        })
    }

    pub fn params(&self) -> &[Var] {
        &self.blocks[ENTRY].params
    }

    /// Whether it has been found unreachable, and emptied.
    pub fn is_dead(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.blocks.values().flat_map(|block| &block.instrs)
    }

    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.blocks.values().flat_map(Block::operands)
    }

    /// The functions that it calls directly, once for each call.
    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.instrs().filter_map(|instr| match instr.op {
            Op::Call(callee) => Some(callee),
            _ => None,
        })
    }

    pub fn repr(&self, operand: Operand) -> Repr {
        match operand {
            Operand::Var(var) => self.vars[var].repr,
            Operand::Raw(_) => Repr::Raw,
            Operand::Pair(_) => Repr::Pair,
            _ => Repr::Value,
        }
    }

    /// An instruction with a new variable for its result.
    pub fn instr(&mut self, repr: Repr, op: impl Into<Op>, args: &[Operand], at: Place) -> Instr {
        Instr {
            result: self.new_var(repr),
            op: op.into(),
            args: args.into(),
            at,
        }
    }

    /// Appends an instruction to `instrs`, and gives its result.
    pub fn emit(
        &mut self,
        instrs: &mut Vec<Instr>,
        op: impl Into<Op>,
        args: &[Operand],
        at: Place,
    ) -> Operand {
        let op = op.into();
        let repr = match op {
            Op::Basic(operation) => operation.result(),
            Op::Fetch(cell) => self.vars[cell].repr,
            Op::InitField(_) | Op::Assign(_) => Repr::Nothing,
            _ => Repr::Value,
        };
        let instr = self.instr(repr, op, args, at);
        let result = instr.result;
        instrs.push(instr);
        result.into()
    }

    /// Replaces variables everywhere. A replacement may itself be replaced.
    pub fn substitute(&mut self, replacements: &FxHashMap<Var, Operand>) {
        if replacements.is_empty() {
            return;
        }
        for &var in replacements.keys() {
            let (mut replaced, is_permanent) = (var, self.vars[var].is_permanent);
            while is_permanent && let Some(&Operand::Var(other)) = replacements.get(&replaced) {
                self.vars[other].is_permanent = true;
                replaced = other;
            }
        }
        for operand in self.blocks.values_mut().flat_map(Block::operands_mut) {
            while let Some(&replacement) = operand.var().and_then(|var| replacements.get(&var)) {
                *operand = replacement;
            }
        }
    }

    /// How often each variable is an operand.
    pub fn use_counts(&self) -> cranelift_entity::SecondaryMap<Var, u32> {
        let mut counts = cranelift_entity::SecondaryMap::with_capacity(self.vars.len());
        for var in self.operands().filter_map(Operand::var) {
            counts[var] += 1;
        }
        counts
    }
}
