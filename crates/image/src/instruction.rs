//! What the [table](crate::for_each_instruction) says about each instruction, as data.

use crate::{Operation, for_each_instruction};

/// How an operand is encoded. Operands follow the opcode byte unaligned, low byte first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A slot of the frame that is read.
    Slot,
    /// The first of two slots that are read.
    Pair,
    /// The slot that is written.
    Result,
    /// The first of two slots that are written.
    PairResult,
    /// The int 0, in no bytes.
    Zero,
    /// The int 1, in no bytes.
    One,
    /// An int from 0 to 255, stored untagged.
    Unsigned,
    /// An int from -128 to 127, stored untagged.
    Signed,
    /// A word whose bits fit a `u8`.
    Byte,
    /// A word whose bits fit an `i16`.
    Half,
    /// Any word, perhaps an address.
    Word,
    /// The number of a primitive, or of a place in native code, as a `u16`.
    Index,
    /// See [`mask`](crate::layout::mask).
    Mask,
    /// The slot at which a callee's frame starts.
    Frame,
    /// An `i16` distance from this instruction.
    Target,
    /// An `i32` distance from this instruction.
    FarTarget,
    /// A 24-bit distance from this instruction to a function.
    Function,
    /// A `u8` count, and as many slots that are read.
    Slots,
    /// A `u16` count, and as many [`Field::Target`]s.
    Targets,
}

impl Field {
    /// The size of the field; for a list, of its count.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Zero | Self::One => 0,
            Self::Half | Self::Index | Self::Mask | Self::Target | Self::Targets => 2,
            Self::Function => 3,
            Self::Word | Self::FarTarget => 4,
            _ => 1,
        }
    }

    pub const fn is_signed(self) -> bool {
        matches!(
            self,
            Self::Signed | Self::Half | Self::Target | Self::FarTarget | Self::Function
        )
    }

    /// What a list is made of.
    pub const fn element(self) -> Option<Self> {
        match self {
            Self::Slots => Some(Self::Slot),
            Self::Targets => Some(Self::Target),
            _ => None,
        }
    }

    /// The number that this field stores for a constant word, if it can.
    pub fn store_constant(self, bits: u32) -> Option<i32> {
        let (word, int) = (bits as i32, (bits & 1 == 1).then_some(bits as i32 >> 1));
        match self {
            Self::Zero => int.filter(|&int| int == 0),
            Self::One => int.filter(|&int| int == 1),
            Self::Unsigned => int.filter(|&int| u8::try_from(int).is_ok()),
            Self::Signed => int.filter(|&int| i8::try_from(int).is_ok()),
            Self::Byte => u8::try_from(word).is_ok().then_some(word),
            Self::Half => i16::try_from(word).is_ok().then_some(word),
            Self::Word => Some(word),
            _ => None,
        }
    }

    /// The constant word for the number that this field stores.
    #[inline(always)]
    pub const fn load_constant(self, stored: i32) -> u32 {
        (match self {
            Self::Zero => 1,
            Self::One => 3,
            Self::Unsigned | Self::Signed => stored << 1 | 1,
            _ => stored,
        }) as u32
    }
}

/// What a computed instruction does with the result of its tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Writes it to a slot or a pair.
    Set,
    /// Like `Set`, for a tree that allocates: the instruction has a mask.
    New,
    /// There is none.
    Run,
    /// Jumps unless it is the int 0.
    When,
    /// Jumps if it is the int 0.
    Unless,
    Return,
}

/// What a computed instruction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tree {
    /// The input of this number.
    Input(u8),
    Apply(Operation, &'static [Tree]),
}

macro_rules! tree {
    ($input:ident) => { Tree::Input(Inputs::$input as u8) };
    ($operation:ident($($operand:ident $(($($inner:tt)*))?),*)) => {
        Tree::Apply(Operation::$operation, &[$(tree!($operand $(($($inner)*))?)),*])
    };
}

macro_rules! fields {
    (Set $root:ident; $($input:ident)*) => {
        &[$(Field::$input,)* if Operation::$root.result().slots() == 2 { Field::PairResult } else { Field::Result }]
    };
    (New $_root:ident; $($input:ident)*) => { &[$(Field::$input,)* Field::Mask, Field::Result] };
    (When $_root:ident; $($input:ident)*) => { &[$(Field::$input,)* Field::Target] };
    (Unless $($rest:tt)*) => { fields!(When $($rest)*) };
    ($_form:ident $_root:ident; $($input:ident)*) => { &[$(Field::$input),*] };
}

macro_rules! define {
    (control { $($control:ident($($field:ident),*);)* }
     computed { $($form:ident $name:ident($($input:ident: $kind:ident),*) = $root:ident $(($($operands:tt)*))?;)* }) => {
        /// An instruction's name. An image may number only those that it uses.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Opcode { $($control,)* $($name,)* }

        impl Opcode {
            pub const ALL: &[Self] = &[$(Self::$control,)* $(Self::$name,)*];

            /// The operands in their order. A computed instruction's inputs come first.
            pub const fn fields(self) -> &'static [Field] {
                match self {
                    $(Self::$control => &[$(Field::$field),*],)*
                    $(Self::$name => const { fields!($form $root; $($kind)*) },)*
                }
            }

            /// What a computed instruction does.
            pub const fn computes(self) -> Option<(Form, Tree)> {
                match self {
                    $(Self::$name => {
                        #[allow(non_camel_case_types)]
                        enum Inputs { $($input),* }
                        Some((Form::$form, tree!($root $(($($operands)*))?)))
                    })*
                    _ => None,
                }
            }
        }
    };
}

for_each_instruction!(define);

impl Opcode {
    /// The distance from the opcode to the field of this number, which no list precedes.
    /// Past the last field, that is the instruction's length.
    pub const fn offset(self, field: usize) -> usize {
        let (mut offset, mut index) = (1, 0);
        while index < field {
            offset += self.fields()[index].bytes();
            index += 1;
        }
        offset
    }

    /// The length of the instruction, with any list empty.
    pub const fn bytes(self) -> usize {
        self.offset(self.fields().len())
    }

    /// Whether the next instruction can run after this one.
    pub const fn falls_through(self) -> bool {
        use Opcode::*;
        !matches!(
            self,
            Halt | Jump
                | JumpFar
                | MoveJump
                | SwitchInt
                | SwitchTag
                | Switch
                | Raise
                | RaiseWord
                | TailCall0
                | TailCall1
                | TailCall2
                | TailCall3
                | TailCall4
                | TailCall5
                | TailApply1
                | TailApply2
                | TailApply3
                | ApplyInPlace
                | Perform
                | Reperform
                | Resume
                | Continue
                | LeaveFiber
                | Native
        ) && !matches!(self.computes(), Some((Form::Return, _)))
    }
}
