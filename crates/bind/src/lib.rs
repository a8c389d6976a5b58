//! Writes an OCaml module for a C header.
//!
//! ```text
//! header ─ read ─▶ declarations ─ function, structs ─▶ calls ─ call, module ─▶ .ml and .mli
//! ```
//!
//! Each `external` of the module has for its name the C that makes the call, and that checks what was
//! read here against the header. The compiler's module `shim` defines that form.

#![forbid(unsafe_code)]

mod call;
mod comment;
mod function;
mod guess;
mod header;
mod module;
mod names;
mod number;
mod read;
mod source;
mod structs;

pub use module::{MARK, Module};
pub use names::file_stem;

/// What to bind.
pub struct Request<'a> {
    /// As `#include` would name it in the current folder.
    pub header: &'a str,
    /// For clang.
    pub flags: &'a [String],
    /// Whether the header's comments become the module's.
    pub copies_comments: bool,
}

pub fn bind(request: &Request) -> anyhow::Result<Module> {
    Ok(Module::of(&read::header(request)?))
}
