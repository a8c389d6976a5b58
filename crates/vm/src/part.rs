//! The parts of the VM that a firmware holds only if its program can reach them.
//!
//! Handlers and primitives are left out by not being listed. A [`Part`] is for code *within* what is
//! listed, such as the case for bigarrays in `compare`. The compiler says which parts a program needs,
//! its source defines that set as the constant `OCAML_PARTS`, and optimising at link time removes the others.
//!
//! The function that starts to use a part calls [`Part::require`], and the rows that lead there say
//! `as Needs(…)`. A VM on the host has every part, and so must one that runs other programs than its first.

use crate::System;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Collector,
    /// Catching exceptions anywhere but in the entry function.
    Handlers,
    /// Printing the arguments of an uncaught exception.
    ExceptionArguments,
    Fibers,
    /// Masks that do not fit in an instruction.
    LargeFrames,
    /// Applying a closure to fewer arguments than it takes.
    PartialApplications,
    /// Weak pointers, ephemerons and finalisers.
    Weak,
    /// The roots, custom blocks and pins of the application's own externals.
    Externals,
    /// Boxed floats and integers, and arrays of floats.
    Numbers,
    Bigarrays,
    /// Comparing, hashing and marshalling what `Riot.Float32` makes.
    Singles,
    /// The flags, widths and precisions in C's formats for integers. `Printf` pads by itself.
    IntegerFlags,
    /// Files, and channels that are closed or unbuffered.
    Routes,
    /// A second reader of standard input.
    SharedInput,
    /// The figures that only `Gc`, `Riot.Memory`, an observer and a firmware with names show.
    Statistics,
    /// Another thread that asks for reports.
    Observer,
    /// Backtraces that the program itself reads.
    Printexc,
    /// The collector's quicker ways with runs of blocks, and its choice of an early full collection, which a [tiny](TINY_ARENA_BYTES) arena does without.
    Shortcuts,
    /// Collections that the program asks for.
    ForcedCollections,
}

/// An arena of up to this size is soon collected, and its chip has little flash.
pub const TINY_ARENA_BYTES: u32 = 4 << 10;

/// The value of `OCAML_PARTS` for a program that needs the set `parts`, on the board `B`.
pub const fn on_board<B: System>(parts: u32) -> u32 {
    match B::HAS_OBSERVER {
        true => parts | Part::Observer.bit() | Part::Statistics.bit(),
        false => parts,
    }
}

/// Firmware is all that aborts at a panic.
#[cfg(all(panic = "abort", not(feature = "host")))]
mod linked {
    unsafe extern "C" {
        pub safe static OCAML_PARTS: u32;
    }
}

#[cfg(not(all(panic = "abort", not(feature = "host"))))]
mod linked {
    pub const OCAML_PARTS: u32 = u32::MAX;
}

impl Part {
    /// What stands for it in a set.
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u32
    }

    #[inline(always)]
    pub(crate) fn is_linked(self) -> bool {
        linked::OCAML_PARTS & self.bit() != 0
    }

    /// Stops a firmware whose rows have failed to ask for this part. Otherwise it leaves no code.
    #[inline(always)]
    pub(crate) fn require(self) {
        assert!(self.is_linked());
    }
}
