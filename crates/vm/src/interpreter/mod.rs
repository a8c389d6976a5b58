//! The interpreter: a loop over one `match`, which [`interpret!`](crate::interpret) writes for
//! a given set of opcodes, so that firmware holds only the handlers that its image uses.
//!
//! A handler is inlined into its arm, and leaves the [`Registers`] at the next instruction.
//! It returns the [`Way`] that it went.
//! What is rare it leaves to a function that takes and returns the registers by value, so
//! that they never live in memory.

mod calls;
mod computed;
mod control;
mod effects;
pub mod native;
pub(crate) mod offsets;
pub mod quick;
mod registers;
mod unwind;

#[cfg(feature = "host")]
pub(crate) use control::arguments;
pub(crate) use effects::SEGMENT_TRAILER_BYTES;
pub use registers::{Registers, Way};

use crate::runtime::Pending;
use crate::{Runtime, Vm};
use ocaml_riot_image::{Opcode, for_each_instruction};

/// The exit status of a program that reached code which its types rule out.
pub const UNREACHABLE: i32 = 70;

/// A function for each opcode but `Halt`, of the same name.
#[allow(non_snake_case)]
pub mod handlers {
    pub use super::{
        calls::handlers::*, computed::*, control::*, effects::handlers::*, native::handlers::*,
    };
}

/// Runs a [`Vm`] to its exit status, with the handlers of the listed opcodes.
///
/// The image must use no other opcodes, and these under the numbers given. It goes on `from` some registers, if
/// those are given. If GDB asks at the [`gate!`](crate::gate), the function named after `watched by` takes over.
/// A function that is named `after` an opcode is tried before its handler.
#[macro_export]
macro_rules! interpret {
    ($vm:ident, $halt:pat, { $($number:pat => $name:ident $(after $quick:path)?,)* } $(, native $native:pat => $chunks:expr)? $(, before $before:expr)?
     $(, from $from:expr)? $(, watched by $watcher:expr)?) => {{
        use $crate::interpreter::{Registers, Way, handlers};
        let mut registers = [$($from,)? Registers::start($vm)][0];
        let mut opcode = registers.opcode();
        loop {
            $(if !$before($vm, registers) {
                break $vm.status();
            })?
            $(let _ = $watcher;
            $crate::gate!(opcode);)?
            #[allow(clippy::if_same_then_else)]
            match opcode as u32 {
                $($number => {
                    let way = $(if let Some(way) = $quick(&mut registers, $vm) { way } else)? {
                        handlers::$name(&mut registers, $vm)
                    };
                    match way {
                        Way::Fetched(next) => $crate::fetched!(opcode = next, $name, "early"),
                        Way::Usual => $crate::fetched!(opcode = registers.opcode(), $name, "on"),
                        Way::Diverted => $crate::fetched!(opcode = registers.opcode(), $name, "away"),
                    }
                })*
                $($native => {
                    registers = $chunks($vm, registers);
                    opcode = registers.opcode();
                })?
                $halt => {
                    $crate::interpreter::native::rarely();
                    match $vm.past_watermark(registers) {
                        Some(caller) => registers = caller,
                        $(None if !matches!(registers.opcode(), $halt) => break $watcher($vm, registers),)?
                        None => break $vm.status(),
                    }
                    // If this were merged with the first fetch, LLVM might put the table of jumps last.
                    // It can only lead forward, so most handlers would need a second jump.
                    $crate::fetched!(opcode = registers.opcode(), Halt, "on")
                }
                // SAFETY: the verifier found every opcode in the image's numbering.
                _ => unsafe { core::hint::unreachable_unchecked() },
            }
        }
    }};
}

/// Sets the next opcode, and passes it through a comment that is different at each use. That stops
/// LLVM from merging the ends of the handlers, so each steps to the opcode and loads it in one instruction.
#[doc(hidden)]
#[macro_export]
macro_rules! fetched {
    ($opcode:ident = $next:expr, $name:ident, $way:literal) => {{
        $opcode = $next;
        // SAFETY: the assembly is a comment.
        #[cfg(any(target_arch = "arm", target_arch = "riscv32"))]
        unsafe {
            core::arch::asm!(
                concat!("/* ", stringify!($name), " ", $way, " {0} */"),
                inout(reg) $opcode,
                options(nomem, nostack, preserves_flags),
            );
        }
    }};
}

macro_rules! untrimmed {
    (control { Halt(); $($control:ident $_fields:tt;)* }
     computed { $($_form:ident $name:ident $_inputs:tt = $_root:ident $(($($_operands:tt)*))?;)* }) => {
        untrimmed!($($control)* $($name)*);
    };
    ($($name:ident)*) => {
        #[allow(non_upper_case_globals)]
        mod number {
            $(pub const $name: u32 = super::Opcode::$name as u32;)*
        }

        impl<B> Vm<B> {
            /// Runs an image of the full numbering to its exit status. `before` is called ahead of
            /// each instruction, and ends the run by returning false.
            #[inline(never)]
            pub fn run_with(&mut self, mut before: impl FnMut(&mut Self, Registers) -> bool) -> i32 {
                let vm = self;
                #[cfg(feature = "host")]
                let mut before = |vm: &mut Self, registers: Registers| {
                    let base = vm.address(registers.frame);
                    vm.note_frame(base);
                    before(vm, registers)
                };
                crate::interpret!(vm, 0, { $(number::$name => $name,)* }, before before)
            }
        }
    };
}

for_each_instruction!(untrimmed);

impl<B> Vm<B> {
    /// Runs an image of the full numbering to its exit status.
    ///
    /// Under `stress`, every allocation and call finds the arena full at first, and what a
    /// collection frees is overwritten. A missing root then shows at once, and on the host so does
    /// a missing write barrier.
    pub fn run(&mut self, stress: bool) -> i32 {
        self.run_while(stress, |_| true)
    }

    /// [`Self::run`], for as long as `goes_on` holds ahead of each instruction.
    #[inline(always)]
    pub fn run_while(&mut self, stress: bool, mut goes_on: impl FnMut(&mut B) -> bool) -> i32 {
        if !stress {
            return self.run_with(|vm, _| goes_on(&mut vm.board));
        }
        #[cfg(feature = "host")]
        {
            self.collector = Runtime::check_and_make_room;
        }
        let (mut previous, mut heap_pointer) = (core::ptr::null(), self.heap_pointer());
        self.run_with(|vm, registers| {
            // An instruction that runs again after its collection must now succeed.
            let again = core::mem::replace(&mut previous, registers.pc) == registers.pc;
            let earlier = core::mem::replace(&mut heap_pointer, vm.heap_pointer());
            debug_assert!(vm.young_blocks_adjoin(), "the heap has a gap");
            vm.starve(earlier, registers, again);
            goes_on(&mut vm.board)
        })
    }
}

impl Runtime {
    /// The exit status, once the program has halted.
    #[inline(always)]
    pub fn status(&self) -> i32 {
        match self.pending {
            Pending::Exit(status) => status,
            _ => UNREACHABLE,
        }
    }

    /// Poisons what has been freed since the heap began at `earlier`, and unless the instruction
    /// runs `again`, hides the free space in the margin.
    fn starve(&mut self, earlier: u32, registers: Registers, again: bool) {
        let heap_pointer = self.heap_pointer();
        let frame_end = self.address(registers.frame) + self.preamble().frame_bytes;
        for address in (earlier.max(frame_end)..heap_pointer).step_by(4) {
            self.store(address, 0xdead_beec);
        }
        if !again {
            self.room = self.stack_base - 4;
            self.margin = heap_pointer - self.room;
            if self.statistics.minor_collections % 64 == 63 {
                self.low_water = u32::MAX;
            }
        }
    }
}
