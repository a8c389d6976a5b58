//! `cargo xtask lint`: the checks on code that `cargo fmt` and `cargo clippy` do not reach.

use anyhow::{Context, Result};
use ocaml_riot::ocaml::Ocaml;
use ocaml_riot::program::Program;
use ocaml_riot::tool;
use testkit::firmware::{self, Cpu, Linker};
use testkit::toolchains::{Toolchain, Version};
use testkit::{count, files, root};

pub fn run() -> Result<()> {
    rust()?;
    ocaml()
}

/// The library and the examples, with warnings as errors, on both major versions.
fn ocaml() -> Result<()> {
    let installed = Ocaml::from_environment().denying_warnings();
    let [old, new] = [Version::V4_13, Version::V5_3].map(Toolchain::host);
    let [old, new] =
        [old?, new?].map(|toolchain| Ocaml::at(toolchain.tool("ocamlc")).denying_warnings());
    Program::at(root().join("examples/blinky")).executable(&old)?;
    for example in files(&root().join("examples"))? {
        // Dune and the libraries that it finds belong to the installed compiler.
        let ocaml = if example.join("dune-project").exists() {
            &installed
        } else {
            &new
        };
        if example.is_dir() {
            Program::at(example).executable(ocaml)?;
        }
    }
    Ok(())
}

/// The firmware and the QEMU plugin.
fn rust() -> Result<()> {
    let mut rustfmt = testkit::command("rustfmt");
    rustfmt.args(["--check", "--edition=2024", firmware::MAIN, count::PLUGIN]);
    anyhow::ensure!(
        rustfmt.status()?.success(),
        "rustfmt would change these files"
    );

    let scratch = tempfile::tempdir()?;
    let mut clippy = testkit::command("clippy-driver");
    clippy.args([
        count::PLUGIN,
        "--edition=2024",
        "--crate-type=cdylib",
        "--emit=metadata",
    ]);
    tool::run(
        clippy
            .args(testkit::CLIPPY_LINTS)
            .arg("--out-dir")
            .arg(scratch.path()),
    )?;

    let hello =
        Program::at(root().join("bench/size/hello.ml")).executable(&Ocaml::from_environment())?;
    let mut hello = firmware::compile(&hello.bytes)?;
    // So that the generated source has native code too.
    hello.translate(|_, _| true, Default::default())?;
    for cpu in Cpu::ALL {
        Linker::new(cpu)?
            .lint_both(&hello)
            .with_context(|| format!("in the firmware for {cpu}"))?;
    }
    Ok(())
}
