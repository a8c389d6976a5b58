//! The project's own tooling: bare-metal firmware, emulators, reference toolchains and benchmarks.

#![forbid(unsafe_code)]

pub mod bench;
pub mod count;
pub mod debian;
pub mod firmware;
pub mod gdb;
pub mod lint;
pub mod qemu;
pub mod sysroot;
pub mod toolchains;

use std::path::Path;
use std::process::Command;

/// The checkout that this tool was built from.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.ancestors().nth(2).expect("xtask is in crates/")
}

/// One of Rust's tools, to run in the checkout without the flags that were meant for the host.
pub(crate) fn command(tool: &str) -> Command {
    let mut command = Command::new(tool);
    command.current_dir(root());
    command
        .env_remove("RUSTFLAGS")
        .env_remove("CARGO_ENCODED_RUSTFLAGS");
    command
}
