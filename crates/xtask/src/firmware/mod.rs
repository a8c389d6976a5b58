//! Bare-metal firmware for QEMU, with the same VM and image as a RIOT build would hold.

mod cpu;
mod link;
mod untrimmed;

use std::path::Path;

use anyhow::Result;

pub use self::cpu::Cpu;
use self::link::Kind;
pub use self::link::Linker;
pub use self::untrimmed::{Job, Untrimmed};

impl Linker {
    /// Writes the firmware for `source`, which the compiler's `rust_source` generated.
    pub fn build(&self, source: &str, elf: &Path) -> Result<()> {
        self.link(source, Kind::Trimmed, elf)
    }

    /// Runs Clippy on the firmware's own code, in both its forms.
    pub fn lint_both(&self, trimmed: &str, untrimmed: &str) -> Result<()> {
        self.lint(trimmed, Kind::Trimmed)?;
        self.lint(untrimmed, Kind::Untrimmed)
    }
}
