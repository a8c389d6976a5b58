//! What native code is written with. The compiler turns a set of functions, a chunk, into one
//! Rust function that runs on the VM's stack and never calls OCaml code on the C stack.
//!
//! In the image such a function is a row of *descriptors*: instructions that never run in their
//! turn, but give masks and positions to the code that all frames share. Among them, each
//! `Native shift, state` instruction is a way in: the entry, a return point, or a handler.
//!
//! A method that gives [`Registers`] has handed the heap back to the VM. The chunk goes on with
//! [`Machine::enter`] if it owns them, and otherwise returns them to the interpreter.

mod collecting;
mod machine;

use super::{Registers, Way, unwind};
use crate::operations::Fault;
use crate::{Arguments, Value};
use ocaml_riot_image::Opcode;

pub use crate::operations::exported as operation;
pub use {collecting::Taken, machine::Machine};

/// How many words of a call travel in machine registers. The others are in the callee's slots.
pub const CARRIED: usize = 5;

/// Whether the collector may hide room in the margin, and have a function return to state 0, which is
/// [its watermark](crate::Runtime::past_watermark).
pub const HAS_SHORT_PAUSES: bool = cfg!(feature = "short-pauses");

const SHIFT: isize = Opcode::Native.offset(0) as isize;
const STATE: isize = Opcode::Native.offset(1) as isize;

#[allow(non_snake_case)]
pub mod handlers {
    /// An image that holds these runs only with its own chunks.
    #[inline(always)]
    pub fn Native(registers: &mut super::Registers, runtime: &mut crate::Runtime) -> super::Way {
        registers.divert(super::unwind::halt(*registers, runtime))
    }

    pub use Native as NativeDescriptor;
}

/// What is known of a chunk once the image is laid out.
pub trait Chunk {
    /// Where its descriptors lie in the image, and their size unless no code follows them.
    const START: u32;
    const BYTES: Option<u32>;
    /// The number of `Native` in this image, and the high bytes of this chunk's states.
    const OPCODE: usize;
    const PAGES: core::ops::Range<usize>;
    /// The image's `frame_bytes`, unless the margin varies as the program runs.
    const MARGIN: Option<u32>;
    /// Whether every allocation, call and primitive finds the arena full at first.
    const STRESS: bool;
}

/// The high byte of the state of the `Native` instruction at `registers`, which tells its chunk.
#[inline(always)]
pub fn page(registers: Registers) -> usize {
    registers.byte(STATE + 1)
}

/// An arbitrary word, for a variable that nothing will read. Unlike a constant, it takes no
/// machine instruction.
#[inline(always)]
pub fn any() -> u32 {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    {
        let word;
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} */", out(reg) word, options(nomem, nostack, preserves_flags))
        };
        word
    }
    #[cfg(not(any(target_arch = "arm", target_arch = "riscv32")))]
    0
}

/// Passes `state` through a comment that differs for each `PLACE`. Otherwise LLVM would merge the
/// ends of the paths to the dispatcher, and each would take a second jump.
#[inline(always)]
pub fn apart<const PLACE: usize>(state: u32) -> u32 {
    #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
    let state = {
        let mut state = state;
        // SAFETY: the assembly is a comment.
        unsafe {
            core::arch::asm!("/* {0} {1} */", inout(reg) state, const PLACE, options(nomem, nostack, preserves_flags))
        };
        state
    };
    state
}

/// Stands where a `match` has no case: the program's typing rules out other constructors, and the
/// compiler numbered the states.
pub use core::hint::unreachable_unchecked as impossible;

/// The block of an allocation that is known to fit.
#[inline(always)]
pub fn made(block: Result<u32, Fault>) -> u32 {
    block.unwrap_or(Value::UNIT.0)
}

#[inline(always)]
pub fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// `words` as a primitive's arguments. Once its entry is inlined, they never reach memory.
///
/// # Safety
/// They are the words that the primitive's row asks for, and outlive its call.
#[inline(always)]
pub unsafe fn arguments<const N: usize>(words: &mut [u32; N]) -> Arguments {
    let slots: &'static [u8; N] = &const {
        let (mut slots, mut index) = ([0; N], 0);
        while index < N {
            slots[index] = index as u8;
            index += 1;
        }
        slots
    };
    Arguments {
        frame: words.as_mut_ptr(),
        next: slots.as_ptr(),
    }
}

/// Tells LLVM that a path is seldom taken.
#[cold]
#[inline(always)]
pub fn rarely() {}
