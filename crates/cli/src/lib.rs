//! What the `ocaml-riot` command does, for the command itself and for the project's test tools.

#![deny(unsafe_code)]

pub mod cache;
mod command;
pub mod compilation;
pub mod elf;
mod externals;
mod facts;
mod host;
pub mod interrupt;
mod literals;
mod lookup;
mod makefile;
pub mod memory;
pub mod module;
pub mod native;
pub mod ocaml;
pub mod profile;
pub mod program;
mod relay;
mod script;
mod simulator;
mod staticlib;
mod stubs;
pub mod tool;
pub mod update;

pub use command::{main, report};
