//! The parts of an image that the VM finds by position.
//!
//! ```text
//! flash:  preamble | exceptions | constants | first values of the statics | masks | code
//! RAM:    statics | arena
//! ```

/// The first words of an image. Addresses are filled in when the image is linked.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Preamble {
    /// The first instruction of the program.
    pub entry: u32,
    /// The code that the VM returns into on its own account: see [`stub`].
    pub stubs: u32,
    /// The bytes that the largest frame needs, its outgoing arguments included.
    pub frame_bytes: u32,
    /// Where the first values of the statics lie in flash.
    pub statics: u32,
    pub statics_bytes: u32,
    /// The masks that do not fit in an instruction: see [`mask`].
    pub masks: u32,
    /// The identity that the next object or exception gets.
    pub next_identity: u32,
    /// `Invalid_argument "index out of bounds"`, if an instruction can raise it.
    pub out_of_bounds: u32,
    /// The OCaml release that the program was linked by, as in 413 or 503.
    pub version: u16,
    /// The last statics, of so many bytes, are stored to without the write barrier.
    pub root_bytes: u16,
    /// The header of `[||]`, of which there is one. It comes last.
    pub empty_array: u32,
}

/// The exceptions that the VM raises, in the order of their constructors in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Predefined {
    OutOfMemory,
    SysError,
    Failure,
    InvalidArgument,
    EndOfFile,
    DivisionByZero,
    NotFound,
    StackOverflow,
}

impl Predefined {
    /// For each variant, its slot among the globals of a bytecode executable.
    pub const GLOBALS: [u32; 8] = [0, 1, 2, 3, 4, 5, 6, 8];

    /// The distance from the start of the image to this constructor, a block of two fields.
    #[inline(always)]
    pub const fn offset(self) -> u32 {
        size_of::<Preamble>() as u32 + 12 * self as u32 + 4
    }
}

/// A mask says which slots of a frame hold live values while the collector may run.
///
/// It is a `u16`. With the top bit clear, bit `n` stands for slot `n`. Otherwise the other
/// bits index the image's table of `u16`s, where each entry covers the next fifteen slots
/// and has its top bit set if another follows.
pub mod mask {
    pub const MORE: u16 = 0x8000;
    pub const SLOTS: usize = 15;
}

/// The bytes before a function's first instruction.
pub mod function {
    /// The mask of the arguments, at this distance.
    pub const MASK: usize = 3;
    /// How many arguments its closure takes, at this distance. A partial application has 0.
    pub const ARITY: usize = 1;
    pub const HEADER_BYTES: usize = 3;
}

/// A return point is where a call returns to. These are the bytes before it, which end the call instruction.
///
/// The return address is the word just below the callee's frame. It is all that a call
/// saves: these bytes lead back to the caller's frame, so frames can move.
pub mod return_point {
    /// The mask of the caller's slots, at this distance.
    pub const MASK: usize = 4;
    /// The caller's slot that takes the result, at this distance.
    pub const RESULT: usize = 2;
    /// The caller's slot at which the callee's frame starts, at this distance.
    pub const FRAME: usize = 1;
    pub const BYTES: usize = 4;
}

/// Each raise has a *key*, one of these bits. A `PushTrap` has two sets of keys: the exceptions that
/// its handler *drops*, and those that it *passes* on untouched. One that will be dropped needs no backtrace.
pub mod key {
    /// `raise_notrace`, and every raise of a program without backtraces. All handlers drop it.
    pub const UNTRACED: u16 = 1;
    /// What the VM or a primitive raises.
    pub const FAILURE: u16 = 2;
    /// A handler raises its exception again, so the backtrace goes on.
    pub const AGAIN: u16 = 4;
    /// Any other raise whose constructor has no key.
    pub const OTHER: u16 = 8;
    /// The bits that the compiler gives to constructors.
    pub const CONSTRUCTORS: core::ops::Range<u32> = 4..15;
    pub const ALL: u16 = (1 << CONSTRUCTORS.end) - 1;
}

/// The stubs are short pieces of code that belong to no function. These are their offsets from
/// [`Preamble::stubs`]. An image ends the stubs after the last that it needs.
pub mod stub {
    use super::return_point;
    use crate::Opcode;

    /// The most arguments that one instruction passes to an unknown closure.
    pub const MAX_APPLY: usize = 6;

    const APPLY_BYTES: usize = Opcode::ApplyInPlace.bytes();

    /// The instruction that ends the program.
    pub const HALT: usize = 0;
    /// The code address of every partial application.
    pub const PARTIAL: usize = HALT + Opcode::Halt.bytes() + super::function::ARITY;

    /// Where a function returns when its result is to take `count` more arguments.
    #[inline(always)]
    pub const fn surplus(count: usize) -> usize {
        PARTIAL + (count - 1) * (return_point::BYTES + APPLY_BYTES) + return_point::BYTES
    }

    /// The `PushTrap` that describes a fiber's exception handler.
    pub const FIBER_TRAP: usize = surplus(MAX_APPLY - 1) + APPLY_BYTES;
    /// Where the body of a fiber returns.
    pub const FIBER_RETURN: usize = FIBER_TRAP + Opcode::PushTrap.bytes() + return_point::BYTES;
}

/// The slots of the frame at the bottom of a fiber.
pub mod fiber {
    pub const ON_RETURN: usize = 0;
    pub const ON_EXCEPTION: usize = 1;
    pub const ON_EFFECT: usize = 2;
    /// The distance in bytes to the enclosing fiber's frame.
    pub const PARENT: usize = 3;
    /// A trap, of two slots.
    pub const TRAP: usize = 4;
    /// The return address of the body, and then its outcome.
    pub const OUTCOME: usize = 6;
    pub const SLOTS: usize = 7;
}

/// Whether the collector works in short pauses in an arena of so many bytes. A smaller one is compacted
/// quickly, and no microcontroller has a larger one. Its tables must have room for the `statics`.
#[inline(always)]
pub const fn has_short_pauses(arena: u32, statics: u32) -> bool {
    arena > 16 << 10 && arena <= 16 << 20 && statics <= arena
}
