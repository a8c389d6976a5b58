//! What tests and benchmarks share: reference toolchains, bare-metal firmware and emulators.

#![forbid(unsafe_code)]

pub mod count;
pub mod debian;
pub mod firmware;
pub mod gdb;
pub mod qemu;
pub mod shapes;
pub mod sysroot;
pub mod toolchains;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// Clippy's options that stand for the workspace's lints, for code that Cargo does not build.
pub const CLIPPY_LINTS: [&str; 2] = ["-Dwarnings", "-Dclippy::undocumented_unsafe_blocks"];

/// The checkout that this library was built from.
pub fn root() -> &'static Path {
    let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
    testkit.ancestors().nth(2).expect("testkit is in crates/")
}

/// The entries of `folder`, sorted.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// One of Rust's tools, to run in the checkout without the flags that were meant for the host.
pub fn command(tool: &str) -> Command {
    let mut command = Command::new(tool);
    command.current_dir(root());
    command
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    command
}
