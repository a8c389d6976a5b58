//! An OCaml virtual machine for microcontrollers: values, heap, interpreter and the Stdlib's
//! primitives. It has no allocator, no global state and no recursion on the C stack.

#![no_std]
#![allow(dead_code)]

pub mod collector;
#[cfg(feature = "host")]
pub mod host;
mod memory;
pub mod primitive;
pub mod prims;
mod runtime;
mod system;
mod value;

pub use memory::Memory;
pub use ocaml_riot_image::block::{self, Header, kind, tag};
pub use ocaml_riot_image::layout::Predefined;
pub use primitive::{Arguments, Effect, Entry, Primitive, Returns, Use};
pub use runtime::{LocalRoots, MIN_ARENA_BYTES, Placement, Result, Runtime, Stop, Vm};
pub use system::{Stream, System};
pub use value::Value;

const SEGMENT_TRAILER_BYTES: u32 = 8;
