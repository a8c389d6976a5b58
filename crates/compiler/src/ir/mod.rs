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

mod access;
mod builder;
pub mod cells;
pub mod check;
mod clean;
mod display;
mod function;
mod graph;
mod methods;
mod program;
mod reach;
mod refusal;
mod stretches;
mod trail;

pub use access::Access;
pub use builder::Builder;
pub use clean::clean;
pub use function::{Function, Variable};
pub use graph::Graph;
pub use methods::Lookup;
pub use ocaml_riot_vm::{Relation, Role};
pub use program::{Content, KnownObjects, Life, Location, Object, Program, is_stdlib};
pub use reach::{Item, Reach};
pub use refusal::Refusal;
pub use stretches::Stretches;

use crate::read::RaiseKind;
use cranelift_entity::{PrimaryMap, entity_impl};
use ocaml_riot_image::block::tag;
use ocaml_riot_image::layout::key;
pub use ocaml_riot_image::{Class, Opcode, Operation, Repr};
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

    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(object) => Some(object),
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
    /// Calls the function whose body is this effect instruction. The last operand is the
    /// instruction's own, a static cell.
    Effect(Opcode),
    /// Something that cannot be compiled, which is an error if it is still there at the end.
    Refuse(u32),
    /// A constant that does not fit in a word, which is an error if its value is used.
    Wide(u32),
    /// Keeps its operand alive up to here, in a program that can tell.
    Keep,
    /// Sets a cell, a variable that [`cells`] has yet to turn into SSA.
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

/// Whether an operation's two operands can change places.
pub fn commutes(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        add | mul
            | and
            | or
            | xor
            | eq
            | add32
            | mul32
            | and32
            | or32
            | xor32
            | float_add
            | float_mul
            | single_add
            | single_mul
    )
}

/// Whether an operation checks an index, which is its second operand and its result.
pub fn checks_bounds(operation: Operation) -> bool {
    operation.class() == Class::Check && !matches!(operation, Operation::div | Operation::rem)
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

    /// The [key] of a `Raise`, or those that the handler of a `Try` drops and passes on.
    /// After the optimiser, a program with backtraces gets them as the last operands.
    pub fn keys(&self) -> [Operand; 2] {
        let skipped = usize::from(self.exit != Exit::Try);
        let given = |index: usize| self.args.get(skipped + index).copied();
        [
            given(0).unwrap_or(Operand::Raw(key::UNTRACED.into())),
            given(1).unwrap_or(Operand::Raw(0)),
        ]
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

    /// The operands of each instruction, and then those of its end.
    pub fn operand_lists(&self) -> impl Iterator<Item = &Operands> {
        let lists = self.instrs.iter().map(|instr| &instr.args);
        lists.chain([&self.end.args])
    }

    /// Whether it ends in failure, and so is taken to run rarely.
    pub fn is_cold(&self) -> bool {
        matches!(self.end.exit, Exit::Raise(_) | Exit::Unreachable)
    }

    pub fn is_tail_call(&self, index: usize) -> bool {
        index + 1 == self.instrs.len() && self.tail_call().is_some()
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
    Single,
    Int32,
    Nativeint,
    Int64,
}

impl Boxed {
    pub fn unbox(self) -> Operation {
        match self {
            Self::Float => Operation::unbox_float,
            Self::Single | Self::Int32 | Self::Nativeint => Operation::unbox32,
            Self::Int64 => Operation::unbox64,
        }
    }

    /// The operation and operands that box `number`.
    pub fn boxing(self, number: Operand) -> (Op, Operands) {
        use ocaml_riot_image::block::kind;
        let (operation, kind) = match self {
            Self::Float => (Operation::box_float, None),
            Self::Single => (Operation::box32, Some(kind::SINGLE)),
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
        let kinds = [
            Self::Float,
            Self::Single,
            Self::Int32,
            Self::Nativeint,
            Self::Int64,
        ];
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
