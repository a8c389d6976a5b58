//! The one intermediate form: closure-converted SSA, with block parameters for joins.
//!
//! A closure is a block whose first field is [`Operand::Code`], and its function takes it as a
//! last parameter. A global is a static [`Object`] of one field. So the passes that understand
//! blocks understand closures, modules and globals too.
//!
//! Invariants, which [`check`] tests:
//! - block 0 is the entry, and nothing jumps to it;
//! - only [`Exit::Jump`] passes arguments. The one parameter of a handler is the exception;
//! - a handler is reached from its [`Exit::Try`] alone, and sees only what was defined before it;
//! - a call whose result is returned at once is a tail call, and must stay one.

mod builder;
pub mod check;
mod display;
mod graph;
mod reach;

pub use builder::Builder;
pub use graph::Graph;
pub use reach::{Item, Reach};

use crate::read::{RaiseKind, Version};
use cranelift_entity::{PrimaryMap, entity_impl};
use ocaml_riot_image::block::tag;
pub use ocaml_riot_image::{Class, Opcode, Operation, Repr};
use ocaml_riot_vm::{Effect, Primitive};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::Arc;

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

indices! {
    Var "v";
    /// A basic block.
    Label "b";
    FunctionId "f";
    ObjectId "o";
    PrimitiveId "p";
    /// A [`Location`]. The first is unknown.
    Place "at";
}

pub const ENTRY: Label = Label(0);

/// The most parameters that a function may have.
pub const MAX_ARITY: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Var(Var),
    /// Within 31 bits.
    Int(i32),
    Raw(u32),
    Pair(u64),
    Object(ObjectId),
    /// The address of a static's field. Only lowering makes these.
    Inside(ObjectId, u32),
    Code(FunctionId),
    /// What a field holds until it is given its first value.
    Undefined,
}

pub const UNIT: Operand = Operand::Int(0);

impl Operand {
    pub fn var(self) -> Option<Var> {
        match self {
            Self::Var(var) => Some(var),
            _ => None,
        }
    }

    /// An index or a size.
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Int(index) => usize::try_from(index).ok(),
            _ => None,
        }
    }

    pub fn is_constant(self) -> bool {
        !matches!(self, Self::Var(_) | Self::Undefined)
    }

    /// The bits of a number.
    pub fn bits(self) -> Option<u64> {
        match self {
            Self::Int(int) => Some(ocaml_riot_vm::Value::int(int).bits().into()),
            Self::Raw(bits) => Some(bits.into()),
            Self::Pair(bits) => Some(bits),
            _ => None,
        }
    }

    /// The number with these bits.
    pub fn from_bits(repr: Repr, bits: u64) -> Self {
        match repr {
            Repr::Raw => Self::Raw(bits as u32),
            Repr::Pair => Self::Pair(bits),
            Repr::Value | Repr::Nothing => Self::Int(bits as i32 >> 1),
        }
    }

    /// The int with the low 31 bits of `number`.
    pub fn wrapping(number: i32) -> Self {
        Self::Int(number << 1 >> 1)
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Self {
        Self::Var(var)
    }
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Basic(Operation),
    /// A new block with this tag. Under [`tag::FLOAT_ARRAY`] the fields are unboxed.
    Block(u8),
    /// A field that does not change once it has its first value.
    Field(u32),
    /// Gives an [`Operand::Undefined`] field of a new block its first value.
    InitField(u32),
    Call(FunctionId),
    /// Applies the last operand, a closure, to the others.
    Apply,
    Primitive(PrimitiveId),
    /// Calls the function whose body is this effect instruction.
    Effect(Opcode),
    /// Something that cannot be compiled, which is an error if it is still there at the end.
    Refuse(u32),
    /// Sets a cell, a variable that [`cells`](crate::passes::cells) has yet to turn into SSA.
    Assign(Var),
    Fetch(Var),
}

impl From<Operation> for Op {
    fn from(operation: Operation) -> Self {
        Self::Basic(operation)
    }
}

impl Op {
    pub fn is_call(self) -> bool {
        matches!(self, Self::Call(_) | Self::Apply | Self::Effect(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instr {
    pub result: Var,
    pub op: Op,
    pub args: Operands,
    pub at: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum Exit {
    Jump,
    /// To the first target unless the operand is the int 0.
    Branch,
    /// By the operand's value for the first so many targets, and by its tag for the others.
    Switch(u32),
    /// To the first target, with the second as its handler.
    Try,
    EndTry,
    Return,
    Raise(RaiseKind),
    #[default]
    Unreachable,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Default)]
pub struct End {
    pub exit: Exit,
    pub args: Operands,
    pub targets: SmallVec<[Label; 2]>,
    pub at: Place,
}

impl End {
    pub fn new(exit: Exit, args: &[Operand], targets: &[Label], at: Place) -> Self {
        Self {
            exit,
            args: args.into(),
            targets: targets.into(),
            at,
        }
    }

    pub fn jump(target: Label, args: &[Operand], at: Place) -> Self {
        Self::new(Exit::Jump, args, &[target], at)
    }
}

#[derive(Clone, Debug, PartialEq, Default)]
pub struct Block {
    pub params: Vec<Var>,
    pub instrs: Vec<Instr>,
    pub end: End,
}

impl Block {
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.instrs
            .iter()
            .flat_map(|instr| &instr.args)
            .chain(&self.end.args)
            .copied()
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.instrs
            .iter_mut()
            .flat_map(|instr| &mut instr.args)
            .chain(&mut self.end.args)
    }

    /// The variables that it defines.
    pub fn definitions(&self) -> impl Iterator<Item = Var> {
        self.params
            .iter()
            .copied()
            .chain(self.instrs.iter().map(|instr| instr.result))
    }

    pub fn tail_call(&self) -> Option<&Instr> {
        let returned =
            |call: &&Instr| self.end.exit == Exit::Return && self.end.args[0] == call.result.into();
        self.instrs
            .last()
            .filter(|last| last.op.is_call())
            .filter(returned)
    }
}

/// A number in a block of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Boxed {
    Float,
    Int32,
    Nativeint,
    Int64,
}

impl Boxed {
    pub fn unbox(self) -> Operation {
        match self {
            Self::Float => Operation::unbox_float,
            Self::Int32 | Self::Nativeint => Operation::unbox32,
            Self::Int64 => Operation::unbox64,
        }
    }

    /// The operation and operands that box `number`.
    pub fn boxing(self, number: Operand) -> (Op, Operands) {
        use ocaml_riot_image::block::kind;
        let (operation, kind) = match self {
            Self::Float => (Operation::box_float, None),
            Self::Int32 => (Operation::box32, Some(kind::INT32)),
            Self::Nativeint => (Operation::box32, Some(kind::NATIVEINT)),
            Self::Int64 => (Operation::box64, None),
        };
        (
            operation.into(),
            kind.map(Operand::Int).into_iter().chain([number]).collect(),
        )
    }

    /// What an instruction boxes, if it does.
    pub fn made_by(op: Op, args: &[Operand]) -> Option<(Self, Operand)> {
        let number = *args.last()?;
        let kinds = [Self::Float, Self::Int32, Self::Nativeint, Self::Int64];
        matches!(
            op,
            Op::Basic(Operation::box_float | Operation::box32 | Operation::box64)
        )
        .then_some(())?;
        kinds
            .into_iter()
            .find(|kind| kind.boxing(number) == (op, args.into()))
            .map(|kind| (kind, number))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub repr: Repr,
    /// Set if flow analysis found that it always holds such a box.
    pub boxed: Option<Boxed>,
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
        self.vars.push(Variable { repr, boxed: None })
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
        for operand in self.blocks.values_mut().flat_map(Block::operands_mut) {
            while let Some(&replacement) = operand.var().and_then(|var| replacements.get(&var)) {
                *operand = replacement;
            }
        }
    }

    /// How often each variable is an operand.
    pub fn use_counts(&self) -> cranelift_entity::SecondaryMap<Var, u32> {
        let mut counts = cranelift_entity::SecondaryMap::with_capacity(self.vars.len());
        self.operands()
            .filter_map(Operand::var)
            .for_each(|var| counts[var] += 1);
        counts
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// The fields are constants, or undefined.
    Fields(u8, Vec<Operand>),
    String(Vec<u8>),
    Boxed(Boxed, u64),
    /// A float array or an abstract block.
    Words(u8, Vec<u32>),
}

impl Content {
    pub fn floats(floats: impl IntoIterator<Item = u64>) -> Self {
        Self::Words(
            tag::FLOAT_ARRAY,
            floats
                .into_iter()
                .flat_map(|bits| [bits as u32, (bits >> 32) as u32])
                .collect(),
        )
    }

    pub fn tag(&self) -> u8 {
        match self {
            Self::Fields(tag, _) | Self::Words(tag, _) => *tag,
            Self::String(_) => tag::STRING,
            Self::Boxed(Boxed::Float, _) => tag::FLOAT,
            Self::Boxed(..) => tag::CUSTOM,
        }
    }

    pub fn fields(&self) -> &[Operand] {
        match self {
            Self::Fields(_, fields) => fields,
            _ => &[],
        }
    }
}

/// A block that exists before the program starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub content: Content,
    /// Whether it is known never to change, and so can lie in flash.
    pub constant: bool,
}

/// A position in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default)]
pub struct Location {
    pub function: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub columns: (u32, u32),
    /// The call that this code was inlined for.
    pub inlined_at: Option<Place>,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub version: Version,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub objects: PrimaryMap<ObjectId, Object>,
    /// The VM's, the externals and then the foreign ones.
    pub primitives: PrimaryMap<PrimitiveId, Primitive>,
    pub primitive_names: FxHashMap<(&'static str, usize), PrimitiveId>,
    pub locations: PrimaryMap<Place, Location>,
    /// What is wrong with each [`Op::Refuse`].
    pub refusals: Vec<crate::Refusal>,
    /// Runs the top level, and deals with what that raises.
    pub entry: FunctionId,
    /// The initialisation of every module, which runs once.
    pub toplevel: FunctionId,
    /// The objects that the VM itself refers to.
    pub known: KnownObjects,
    pub next_identity: u32,
    /// Whether weak pointers or finalisers let the program see when a block dies.
    pub observes_lifetimes: bool,
    /// The functions behind partial applications, by target and number of arguments held.
    pub partials: FxHashMap<(FunctionId, usize), FunctionId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct KnownObjects {
    /// In the order of [`Predefined`](ocaml_riot_image::layout::Predefined).
    pub exceptions: [ObjectId; 8],
    pub out_of_bounds: ObjectId,
    pub empty_array: ObjectId,
}

impl Program {
    pub fn primitive(&self, name: &str, arity: usize) -> Option<PrimitiveId> {
        let names: &FxHashMap<(&str, usize), _> = &self.primitive_names;
        names.get(&(name, arity)).copied()
    }

    /// A primitive that the VM is known to have.
    pub fn builtin(&self, name: &str, arity: usize) -> PrimitiveId {
        self.primitive(name, arity)
            .unwrap_or_else(|| panic!("the VM lacks {name}"))
    }

    /// Whether an instruction calls a primitive of one of these names.
    pub fn calls_any(&self, op: Op, names: &[&str]) -> bool {
        matches!(op, Op::Primitive(id) if self.primitives[id].names.iter().any(|name| names.contains(name)))
    }

    pub fn constant(&mut self, content: Content) -> Operand {
        Operand::Object(self.objects.push(Object {
            content,
            constant: true,
        }))
    }

    pub fn live_functions(&self) -> Vec<FunctionId> {
        self.functions
            .iter()
            .filter(|(_, function)| !function.is_dead())
            .map(|(id, _)| id)
            .collect()
    }

    /// Lets `change` have a function and the rest of the program at once.
    pub fn with_function<T>(
        &mut self,
        id: FunctionId,
        change: impl FnOnce(&mut Function, &mut Self) -> T,
    ) -> T {
        let function = &mut self.functions[id];
        let stand_in = Function {
            name: function.name.clone(),
            arity: function.arity,
            ..Function::default()
        };
        let mut function = std::mem::replace(function, stand_in);
        let result = change(&mut function, self);
        self.functions[id] = function;
        result
    }

    /// Whether an instruction must run even if its result is not used.
    pub fn has_effect(&self, instr: &Instr) -> bool {
        match instr.op {
            Op::Basic(Operation::div | Operation::rem) => {
                !matches!(instr.args[1], Operand::Int(divisor) if divisor != 0)
            }
            Op::Basic(operation) => matches!(operation.class(), Class::Check | Class::Write),
            Op::Block(_) | Op::Field(_) | Op::Fetch(_) => false,
            Op::Primitive(id) => self.primitives[id].effect != Effect::Pure,
            _ => true,
        }
    }

    /// The function of a closure that holds one of `target` and then its first `held` arguments.
    pub fn partial(&mut self, target: FunctionId, held: usize) -> FunctionId {
        if let Some(&known) = self
            .partials
            .get(&(target, held))
            .filter(|&&known| !self.functions[known].is_dead())
        {
            return known;
        }
        let Function { name, arity, .. } = &self.functions[target];
        let (mut builder, mut params) = Builder::closure(name.clone(), arity - held);
        let partial = params.pop().unwrap_or(UNIT);
        let mut args: Vec<_> = (0..held as u32)
            .map(|index| builder.push(Op::Field(2 + index), &[partial]))
            .collect();
        args.extend(params);
        args.push(builder.push(Op::Field(1), &[partial]));
        let result = builder.push(Op::Call(target), &args);
        let id = self.functions.push(builder.returning(result));
        self.partials.insert((target, held), id);
        id
    }

    /// Appends the application of `closure`, whose code is `target`, to `args`, and gives the last instruction.
    pub fn apply_known(
        &mut self,
        caller: &mut Function,
        instrs: &mut Vec<Instr>,
        target: FunctionId,
        apply: &Instr,
    ) -> Instr {
        let arity = self.functions[target].arity;
        let (args, closure) = apply.args.split_at(apply.args.len() - 1);
        let (op, args) = if args.len() < arity {
            let code = Operand::Code(self.partial(target, args.len()));
            (Op::Block(tag::CLOSURE), [&[code], closure, args].concat())
        } else if args.len() == arity {
            (Op::Call(target), apply.args.to_vec())
        } else {
            let result = caller.emit(
                instrs,
                Op::Call(target),
                &[&args[..arity], closure].concat(),
                apply.at,
            );
            (Op::Apply, [&args[arity..], &[result]].concat())
        };
        Instr {
            op,
            args: args.into(),
            ..*apply
        }
    }
}
