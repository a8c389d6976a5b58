//! What a compilation gives. The stages that follow it, such as [`native`](crate::native), add
//! methods of their own.

use crate::options::Backtraces;
use crate::{Verified, emit, facts, ir};
use ocaml_riot_vm::Primitive;

/// A compiled program.
pub struct Compiled {
    /// Optimised and lowered.
    pub(crate) program: ir::Program,
    pub(crate) code: emit::Code,
    /// The two images differ only in the numbers of their opcodes and primitives, and in their stubs.
    pub(crate) full: Verified,
    pub(crate) trimmed: Verified,
    /// Of the trimmed image.
    pub(crate) layout: emit::Layout,
    pub(crate) backtraces: Backtraces,
    /// See [`Part::IntegerFlags`](ocaml_riot_vm::Part).
    pub(crate) has_integer_flags: bool,
    /// See [`Self::source_map`].
    pub(crate) source_map: Vec<u8>,
    /// The string that holds the device's part of the source map.
    pub(crate) table: Option<ir::Operand>,
    /// The Rust module of the native code, if there is any.
    pub(crate) native: Option<String>,
    pub(crate) claims: Vec<crate::shim::Claim>,
    pub(crate) analyses: Vec<facts::Facts>,
}

impl Compiled {
    /// The image for a VM with every opcode, the VM's primitives and then the externals.
    pub fn image(&self) -> Verified {
        self.full.clone()
    }

    /// What each run of the flow analysis found, if the options asked to keep that.
    pub fn facts(&self) -> &[facts::Facts] {
        &self.analyses
    }

    /// The image that [`Self::rust_source`] holds.
    pub fn trimmed_image(&self) -> &Verified {
        &self.trimmed
    }

    /// The application's own externals, which follow all others in [`Self::image`]: the name and
    /// arity of each, or `None` if the program does not reach it. A [shim](crate::shim) has its whole text for a name.
    pub fn foreign(&self) -> impl Iterator<Item = Option<(&'static str, usize)>> {
        let rows = self
            .program
            .primitives
            .keys()
            .map(|id| (id, &self.program.primitives[id]));
        rows.filter(|(_, row)| row.is_foreign()).map(|(id, row)| {
            self.layout
                .primitives
                .contains(&id)
                .then_some((row.names[row.names.len() - 1], row.arguments.len()))
        })
    }

    /// The primitives that the program reaches.
    pub fn primitives(&self) -> impl Iterator<Item = &Primitive> {
        self.layout
            .primitives
            .iter()
            .map(|&id| &self.program.primitives[id])
    }
}
