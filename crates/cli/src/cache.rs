//! The per-user folder for what is built or downloaded once.
//!
//! An entry is used only after its maker has finished, and is never changed afterwards. So its name
//! must cover everything that its content depends on.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, path};

use anyhow::{Context, Result};

/// `$XDG_CACHE_HOME/ocaml-riot`, or `~/.cache/ocaml-riot`.
pub fn root() -> Result<PathBuf> {
    let base = env::var_os("XDG_CACHE_HOME")
        .filter(|base| !base.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is no home folder\nhelp: set XDG_CACHE_HOME to a writable folder")?;
    Ok(path::absolute(base)?.join("ocaml-riot"))
}

/// The folder of entry `name`, which `make` fills, in place, unless that has been done before.
///
/// Callers that ask at the same time wait for the first. What an interrupted or failed `make` left
/// behind is removed before the next attempt.
pub fn entry(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = root()?;
    let folder = root.join(name);
    let complete = folder.join(".complete");
    if complete.exists() {
        return Ok(folder);
    }
    let lock = fs::create_dir_all(&root)
        .and_then(|()| File::create(root.join(format!("{name}.lock"))))
        .with_context(|| {
            let root = root.display();
            format!("cannot write to {root} (set XDG_CACHE_HOME to a writable folder)")
        })?;
    lock.lock()?;
    if !complete.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        make(&folder)?;
        File::create(complete)?;
    }
    Ok(folder)
}

/// A name for the entry of kind `kind` that is made from `inputs`.
pub fn name(kind: &str, inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{kind}-{:016x}", hasher.finish())
}
