//! Bare-metal firmware for QEMU, with the same VM and image as a RIOT build would hold.

mod c;
mod cpu;
mod link;
mod untrimmed;

use std::path::Path;

use anyhow::{Result, ensure};
use ocaml_riot_compiler::{Compiled, Options, untrimmed_source};

pub use self::cpu::Cpu;
use self::link::Kind;
pub use self::link::Linker;
pub use self::untrimmed::{Job, Untrimmed};

/// The root of the firmware's crate, from the root of the checkout.
pub const MAIN: &str = "crates/testkit/firmware/main.rs";

/// The largest arena that fits the emulated machines.
pub const MAX_MEMORY: u32 = 14 << 20;

/// Compiles a bytecode `executable` for the firmware, which has the Stdlib's primitives and no others.
pub fn compile(executable: &[u8]) -> Result<Compiled> {
    Ok(ocaml_riot_compiler::compile(
        executable,
        &Options::default(),
    )?)
}

impl Linker {
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// Writes the firmware for `compiled`, with an arena of `memory` bytes.
    pub fn build(&self, compiled: &Compiled, memory: u32, elf: &Path) -> Result<()> {
        ensure!(
            memory <= MAX_MEMORY,
            "the emulated machines hold an arena of at most {}M",
            MAX_MEMORY >> 20
        );
        let kind = Kind::Trimmed(&compiled.vm_features(memory));
        self.link(&compiled.rust_source(memory)?, kind, elf)
    }

    /// Writes the firmware for `source`, which defines `run` as the compiler's `rust_source` does.
    pub fn build_source(&self, source: &str, elf: &Path) -> Result<()> {
        self.link(source, Kind::Trimmed(&[]), elf)
    }

    /// Runs Clippy on the firmware, once trimmed to `compiled` and once untrimmed.
    pub fn lint_both(&self, compiled: &Compiled) -> Result<()> {
        self.lint(
            &compiled.rust_source(self.cpu.default_memory())?,
            Kind::Trimmed(&[]),
        )?;
        self.lint(&untrimmed_source(&Options::default()), Kind::Untrimmed)
    }
}
