//! The file that tells the simulator what happens around the board.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ocaml_riot_sim::Script;

/// The script at `path`, or one in which nothing happens.
pub fn read(path: Option<&Path>) -> Result<Script> {
    let Some(path) = path else {
        return Ok(Script::default());
    };
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Script::from_bytes(&bytes).with_context(|| path.display().to_string())
}
