//! The stock machine's instructions, with short and combined forms folded into the general ones.
//!
//! The machine has an accumulator and a stack. Every code target is an absolute word position.

/// One step of the stock machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instr {
    /// Loads the stack slot at this depth.
    Acc(u32),
    Push,
    Pop(u32),
    /// Stores to the stack slot at this depth, and loads unit.
    Assign(u32),
    /// Loads a field of the running closure, counted from its own, possibly infix, pointer.
    EnvAcc(u32),
    /// Pushes the three-slot frame that the matching [`Instr::Apply`] returns through.
    PushRetAddr(u32),
    /// Calls with this many arguments, after [`Instr::PushRetAddr`].
    Apply(u32),
    /// Calls with one to three arguments, making its own frame.
    ApplyShort(u32),
    /// A tail call that drops `slots` slots, its `args` arguments included.
    AppTerm {
        args: u32,
        slots: u32,
    },
    /// Drops this many slots and returns.
    Return(u32),
    Restart,
    /// Starts a function that takes this many arguments beyond the first.
    Grab(u32),
    Closure {
        captures: u32,
        code: u32,
    },
    /// Makes at least one mutually recursive function, and pushes each.
    ClosureRec {
        captures: u32,
        codes: Vec<u32>,
    },
    /// Loads the sibling closure this many words from the running one.
    OffsetClosure(i32),
    GetGlobal(u32),
    SetGlobal(u32),
    /// Loads the empty block with this tag.
    Atom(u8),
    /// `size` is at least 1.
    MakeBlock {
        tag: u8,
        size: u32,
    },
    /// The size is at least 1.
    MakeFloatBlock(u32),
    GetField(u32),
    GetFloatField(u32),
    SetField(u32),
    SetFloatField(u32),
    VectLength,
    GetVectItem,
    SetVectItem,
    /// Reads from bytes or a string, unchecked.
    GetBytesChar,
    SetBytesChar,
    Branch(u32),
    BranchIf(u32),
    BranchIfNot(u32),
    /// Jumps by the accumulator's value if it is an integer, and by its tag otherwise.
    Switch {
        ints: Vec<u32>,
        tags: Vec<u32>,
    },
    BoolNot,
    /// Pushes a four-slot frame for the handler at this position.
    PushTrap(u32),
    PopTrap,
    Raise(RaiseKind),
    CheckSignals,
    /// `args` is at least 1.
    CCall {
        primitive: u32,
        args: u32,
    },
    Const(i32),
    NegInt,
    Arith(Arith),
    Compare(Comparison),
    OffsetInt(i32),
    OffsetRef(i32),
    IsInt,
    GetMethod,
    /// Pushes the object in the accumulator and loads its method with this label.
    GetPubMet(i32),
    GetDynMet,
    /// Jumps when `constant comparison accumulator` holds.
    BranchCompare {
        comparison: Comparison,
        constant: i32,
        target: u32,
    },
    Stop,
    Perform,
    Resume,
    /// [`Instr::Resume`] in tail position, with the number of slots to drop.
    ResumeTerm(u32),
    /// Passes an effect to the next handler, with the number of slots to drop.
    ReperformTerm(u32),
}

/// What a raise does to the backtrace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RaiseKind {
    Regular,
    Reraise,
    NoTrace,
}

/// An integer operation on the accumulator (left) and the popped slot (right).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    And,
    Or,
    Xor,
    Lsl,
    Lsr,
    Asr,
}

/// A comparison of two words. `Ult` and `Uge` are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Ult,
    Uge,
}

impl Instr {
    /// Every code position that the instruction names.
    pub fn targets(&self) -> impl Iterator<Item = u32> {
        let (first, second): (&[u32], &[u32]) = match self {
            Self::PushRetAddr(target)
            | Self::Closure { code: target, .. }
            | Self::Branch(target)
            | Self::BranchIf(target)
            | Self::BranchIfNot(target)
            | Self::PushTrap(target)
            | Self::BranchCompare { target, .. } => (std::slice::from_ref(target), &[]),
            Self::ClosureRec { codes, .. } => (codes, &[]),
            Self::Switch { ints, tags } => (ints, tags),
            _ => (&[], &[]),
        };
        first.iter().chain(second).copied()
    }
}
