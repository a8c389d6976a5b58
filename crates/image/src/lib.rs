//! The instruction set, the image format and the verifier.
//!
//! The VM needs only the tables and layouts. The `tools` feature adds what needs an allocator.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "tools")]
extern crate alloc;

pub mod block;
#[cfg(feature = "tools")]
mod description;
#[cfg(feature = "tools")]
mod encoding;
#[cfg(feature = "tools")]
mod image;
mod instruction;
pub mod layout;
mod operation;
pub mod source_map;
mod table;
#[cfg(feature = "tools")]
mod verify;

pub use instruction::{Field, Form, Opcode, Tree};
pub use operation::{Class, Operation, Repr};
#[cfg(feature = "tools")]
pub use {
    description::description,
    encoding::{Instruction, Numbering},
    image::{Image, Region, Relocation},
    verify::{Verified, Violation, verify},
};

/// The smallest arena.
pub const MIN_ARENA_BYTES: u32 = 256;
