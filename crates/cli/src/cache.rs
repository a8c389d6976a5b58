//! The per-user folder for what is built or downloaded once.
//!
//! An entry is used only after its maker has finished, and is not made again. So its name must cover
//! everything that its content depends on.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, path};

use anyhow::{Context, Result};

/// Marks an entry whose maker has finished.
const COMPLETE: &str = ".complete";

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
    if !folder.join(COMPLETE).exists() {
        let lock = lock_file(&root, name)?;
        lock.lock()?;
        complete(&folder, make)?;
    }
    Ok(folder)
}

/// A name for the entry of kind `kind` that is made from `inputs`.
pub fn name(kind: &str, inputs: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    format!("{kind}-{:016x}", hasher.finish())
}

fn lock_file(root: &Path, name: &str) -> Result<File> {
    fs::create_dir_all(root)
        .and_then(|()| File::create(root.join(format!("{name}.lock"))))
        .with_context(|| {
            let root = root.display();
            format!("cannot write to {root} (set XDG_CACHE_HOME to a writable folder)")
        })
}

/// Has `make` fill `folder`, unless that has been done before. The caller holds a lock on it.
fn complete(folder: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !folder.join(COMPLETE).exists() {
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::create_dir(folder)?;
        make(folder)?;
        File::create(folder.join(COMPLETE))?;
    }
    Ok(())
}

/// The entries of one kind, which one process has at a time. So it may change and remove them.
pub(crate) struct Shelf {
    root: PathBuf,
    kind: &'static str,
    _lock: File,
}

impl Shelf {
    /// Waits until no other process has them.
    pub fn lock(kind: &'static str) -> Result<Self> {
        Self::lock_in(root()?, kind)
    }

    fn lock_in(root: PathBuf, kind: &'static str) -> Result<Self> {
        let _lock = lock_file(&root, kind)?;
        if _lock.try_lock().is_err() {
            eprintln!("Waiting for another build that uses {}", root.display());
            _lock.lock()?;
        }
        Ok(Self { root, kind, _lock })
    }

    /// As [`entry`], for the entry that is made from `inputs`. It counts as used now.
    pub fn entry(
        &self,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.root.join(name(self.kind, inputs));
        complete(&folder, make)?;
        File::open(&folder)?.set_modified(SystemTime::now())?;
        Ok(folder)
    }

    /// Removes the entries that are neither among the `count` last used, nor used within `age`.
    pub fn prune(&self, count: usize, age: Duration) -> Result<()> {
        let prefix = format!("{}-", self.kind);
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.root)? {
            let entry = entry?;
            let is_ours = entry.file_name().to_string_lossy().starts_with(&prefix);
            if is_ours && entry.file_type()?.is_dir() {
                entries.push((Reverse(entry.metadata()?.modified()?), entry.path()));
            }
        }
        entries.sort();
        for (Reverse(used), folder) in entries.iter().skip(count) {
            if used.elapsed().is_ok_and(|unused| unused > age) {
                // The mark goes first, so that nobody takes what an interrupted removal leaves.
                _ = fs::remove_file(folder.join(COMPLETE));
                fs::remove_dir_all(folder)
                    .with_context(|| format!("cannot remove {}", folder.display()))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pruning_keeps_the_last_used_the_recent_and_other_kinds() {
        const HOUR: Duration = Duration::from_secs(3600);
        let scratch = tempfile::tempdir().unwrap();
        let shelf = |kind| Shelf::lock_in(scratch.path().into(), kind).unwrap();
        let last_used = |shelf: &Shelf, hours: u32| {
            let folder = shelf.entry(hours, |_| Ok(())).unwrap();
            let time = SystemTime::now() - hours * HOUR;
            File::open(&folder).unwrap().set_modified(time).unwrap();
            folder
        };
        let other = last_used(&shelf("other"), 99);
        let builds = shelf("build");
        let folders = [2, 4, 30, 40, 50].map(|hours| last_used(&builds, hours));
        let left = || folders.each_ref().map(|folder| folder.exists());

        builds.entry(50_u32, |_| panic!("it is complete")).unwrap();
        builds.prune(4, 24 * HOUR).unwrap();
        assert_eq!(left(), [true, true, true, false, true]);
        builds.prune(1, 3 * HOUR).unwrap();
        assert_eq!(left(), [true, false, false, false, true]);
        assert!(other.exists());
    }
}
