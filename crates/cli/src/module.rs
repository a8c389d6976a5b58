//! The RIOT module's sources, which the command carries so that it works without a checkout.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, os};

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

use crate::{cache, interrupt};

/// Each file's path in the checkout, and its content.
pub(crate) const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/module.rs"));

/// Cargo drops from this file the crates that the module lacks. That is no damage, so the cache
/// does not check it.
const LOCK_FILE: &str = "Cargo.lock";

/// The content of one of the [`FILES`].
pub(crate) fn file(name: &str) -> &'static [u8] {
    let file = FILES.iter().find(|(path, _)| *path == name);
    file.map_or(&[], |(_, content)| content)
}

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
    let root = cache::checked_entry("module", (FILES, &command), |root| {
        for (name, content) in FILES.iter().filter(|(name, _)| *name != LOCK_FILE) {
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
    renew_lock_file(&root)?;
    Ok(root.join("pkg"))
}

fn renew_lock_file(root: &Path) -> Result<()> {
    let (path, content) = (root.join(LOCK_FILE), file(LOCK_FILE));
    if fs::read(&path).is_ok_and(|found| found == content) {
        return Ok(());
    }
    // It is replaced at a stroke, since another build may be reading it.
    interrupt::deferred(|| {
        let mut renewed = NamedTempFile::new_in(root)?;
        renewed.write_all(content)?;
        renewed.persist(path)?;
        Ok(())
    })
}
