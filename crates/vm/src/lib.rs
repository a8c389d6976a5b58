//! An OCaml virtual machine for microcontrollers: values, heap, interpreter and the Stdlib's
//! primitives. It has no allocator, no global state and no recursion on the C stack.

#![no_std]

mod collector;
#[cfg(feature = "host")]
pub mod host;
pub mod interpreter;
mod memory;
#[cfg_attr(not(feature = "monitor"), path = "monitor/off.rs")]
pub mod monitor;
pub mod operations;
pub mod part;
pub mod primitive;
pub mod prims;
mod role;
mod runtime;
pub mod service;
pub mod shim;
mod system;
mod value;

pub use collector::{Kept, Statistics};
pub use memory::Memory;
pub use ocaml_riot_image::MIN_ARENA_BYTES;
pub use ocaml_riot_image::block::{self, Header, kind, tag};
pub use ocaml_riot_image::layout::Predefined;
pub use part::Part;
pub use primitive::{Arguments, Effect, Entry, Primitive, Returns, Use};
pub use role::{Relation, Role};
pub use runtime::{LocalRoots, Placement, Result, Runtime, Stop, Vm};
pub use service::Service;
pub use system::{FileError, FileKind, FileResult, Files, OpenMode, SeekFrom, Stream, System};
pub use value::Value;
