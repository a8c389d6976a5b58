//! The project's own tooling: bare-metal firmware, emulators, reference toolchains and benchmarks.

#![forbid(unsafe_code)]

pub mod debian;
pub mod toolchains;

use std::path::Path;

/// The checkout that this tool was built from.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.ancestors().nth(2).expect("xtask is in crates/")
}
