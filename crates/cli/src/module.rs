//! The RIOT module's sources, which the command carries so that it works without a checkout.

use std::path::PathBuf;
use std::{env, fs, os};

use anyhow::{Result, ensure};

use crate::cache;

/// Each file's path in the checkout, and its content.
pub(crate) const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/module.rs"));

/// Unpacks the module into the cache, and returns the folder for RIOT's `EXTERNAL_MODULE_DIRS`.
pub fn unpack() -> Result<PathBuf> {
    let cache = cache::root()?;
    ensure!(
        !cache.to_string_lossy().contains(char::is_whitespace),
        "RIOT cannot use a module in {}, since that path has a space\n\
         help: set XDG_CACHE_HOME to a folder without one",
        cache.display()
    );
    let command = env::current_exe()?;
    let root = cache::entry(&cache::name("module", (FILES, &command)), |root| {
        for (name, content) in FILES {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            fs::write(path, content)?;
        }
        // Where the module's build rules look before they build a compiler of their own.
        fs::create_dir(root.join("bin"))?;
        Ok(os::unix::fs::symlink(
            &command,
            root.join("bin/ocaml-riot"),
        )?)
    })?;
    Ok(root.join("pkg"))
}
