//! What well-known libraries write in C, so that programs can use those without their stubs.
//!
//! Each gives what its library gives on a 32-bit `ocamlrun`. As there, the library's OCaml has
//! checked the bounds. docs/libraries.md lists the libraries.

pub mod base;
pub mod bigstrings;
pub mod bitstring;

use crate::Primitive;

impl Primitive {
    /// Whether it stands for a library's C function, of which an application may have a copy.
    pub fn is_of_library(&self) -> bool {
        self.path.starts_with(module_path!()) || self.names[0].starts_with("Base_")
    }
}
