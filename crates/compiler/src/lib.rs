//! Compiles a stock bytecode executable to an image for the VM.
//!
//! ```text
//! bytes ─ read ─ lift ─▶ IR ─ initialise, optimise ─▶ IR ─ emit ─ verify ─▶ image
//! ```

#![forbid(unsafe_code)]

mod compiled;
mod driver;
mod emit;
mod error;
pub mod facts;
mod flow;
mod initialise;
mod ir;
mod lift;
pub mod map;
mod monitor;
pub mod native;
mod options;
mod parts;
mod passes;
pub mod read;
pub mod shim;
mod source;
pub mod updatable;

pub use compiled::Compiled;
pub use driver::compile;
pub use error::{Error, User};
pub use ir::{Location, Refusal};
pub use ocaml_riot_image::{Image, Verified};
pub use options::{Backtraces, Options, Pass};
pub use source::untrimmed_source;
