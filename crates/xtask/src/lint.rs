//! `cargo xtask lint`: the checks on code that `cargo fmt` and `cargo clippy` do not reach.

use anyhow::{Context, Result};
use ocaml_riot::ocaml::Ocaml;
use ocaml_riot::program::Program;
use ocaml_riot::tool;

use crate::firmware::{self, Cpu, Linker};
use crate::{count, root};

/// Clippy's options that stand for the workspace's lints.
pub(crate) const DENY: [&str; 2] = ["-Dwarnings", "-Dclippy::undocumented_unsafe_blocks"];

pub fn run() -> Result<()> {
    let mut rustfmt = crate::command("rustfmt");
    rustfmt.args(["--check", "--edition=2024", firmware::MAIN, count::PLUGIN]);
    anyhow::ensure!(
        rustfmt.status()?.success(),
        "rustfmt would change these files"
    );

    let scratch = tempfile::tempdir()?;
    let mut clippy = crate::command("clippy-driver");
    clippy.args([
        count::PLUGIN,
        "--edition=2024",
        "--crate-type=cdylib",
        "--emit=metadata",
    ]);
    tool::run(clippy.args(DENY).arg("--out-dir").arg(scratch.path()))?;

    let hello =
        Program::at(root().join("bench/size/hello.ml")).executable(&Ocaml::from_environment())?;
    let hello = firmware::compile(&hello.bytes)?;
    for cpu in Cpu::ALL {
        Linker::new(cpu)?
            .lint_both(&hello)
            .with_context(|| format!("in the firmware for {cpu}"))?;
    }
    Ok(())
}
