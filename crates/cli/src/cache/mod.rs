//! The per-user folder for what is built or downloaded once.
//!
//! An entry is used only after its maker has finished, and is made again only if it is damaged. So
//! its name must cover everything that its content depends on.

mod lock;
mod seal;

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, path};

use anyhow::{Context, Result};

use self::lock::Lock;
use self::seal::Check;
use crate::interrupt::{self, Transient};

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
/// Callers that ask at the same time wait for the first. What a killed `make` left behind is
/// removed before the next attempt. The content is not checked, so this is for large downloads.
pub fn entry(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    entry_under(Check::Nothing, name, make)
}

/// As [`entry`], for the entry of kind `kind` that is made from `inputs`. It is made again if one
/// of its files has changed or gone.
pub fn checked_entry(
    kind: &str,
    inputs: impl Hash,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    // The name differs from that of an entry which lists no files, and which another may be using.
    entry_under(Check::Content, &name(kind, (inputs, "checked")), make)
}

fn entry_under(
    check: Check,
    name: &str,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let root = root()?;
    let folder = root.join(name);
    if !check.is_intact(&folder) {
        let _lock = Lock::take(&root, name, || ())?;
        complete(check, &folder, make)?;
    }
    Ok(folder)
}

/// A name for the entry of kind `kind` that is made from `inputs`.
pub fn name(kind: &str, inputs: impl Hash) -> String {
    format!("{kind}-{:016x}", hash(inputs))
}

fn hash(inputs: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}

/// Has `make` fill `folder`, unless it is intact. The caller holds a lock on it.
fn complete(check: Check, folder: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !check.is_intact(folder) {
        if fs::symlink_metadata(folder).is_ok() {
            discard(folder)?;
        }
        let unfinished = Transient::new(|| fs::create_dir(folder).map(|()| folder.to_owned()))?;
        make(folder)?;
        check.seal(folder)?;
        unfinished.keep();
    }
    Ok(())
}

fn discard(folder: &Path) -> Result<()> {
    // The seal goes first, so that nobody takes what a killed removal leaves.
    seal::remove(folder);
    interrupt::deferred(|| interrupt::remove(folder))
        .with_context(|| format!("cannot remove {}", folder.display()))
}

/// The entries of one kind, which one process has at a time. So it may change and remove them.
pub(crate) struct Shelf {
    root: PathBuf,
    kind: &'static str,
    _lock: Lock,
}

impl Shelf {
    /// Waits until no other process has them.
    pub fn lock(kind: &'static str) -> Result<Self> {
        Self::lock_in(root()?, kind)
    }

    fn lock_in(root: PathBuf, kind: &'static str) -> Result<Self> {
        let waiting = || eprintln!("Waiting for another build that uses {}", root.display());
        let _lock = Lock::take(&root, kind, waiting)?;
        Ok(Self { root, kind, _lock })
    }

    /// Lets `change` work in some of its entries, which then count as intact as it leaves them.
    /// So an interrupted build goes on where it stopped.
    pub fn changing<T>(&self, folders: &[&Path], change: impl FnOnce() -> Result<T>) -> Result<T> {
        let seal = |check: Check| folders.iter().try_for_each(|folder| check.seal(folder));
        interrupt::deferred(|| seal(Check::Nothing))?;
        let result = change();
        interrupt::deferred(|| seal(Check::SizeAndTime))?;
        result
    }

    /// As [`checked_entry`]. It counts as used now.
    pub fn entry(
        &self,
        inputs: impl Hash,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let folder = self.root.join(name(self.kind, inputs));
        complete(Check::SizeAndTime, &folder, make)?;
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
                discard(folder)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shelf_keeps_what_a_build_adds_until_that_is_damaged() {
        let scratch = tempfile::tempdir().unwrap();
        let shelf = Shelf::lock_in(scratch.path().into(), "build").unwrap();
        let entry = || shelf.entry(0, |_| Ok(())).unwrap();
        let (folder, archive) = (entry(), entry().join("libsys.rlib"));
        for text in ["first", "second"] {
            let build = || Ok(fs::write(&archive, text)?);
            shelf.changing(&[&folder], build).unwrap();
            entry();
            assert_eq!(fs::read_to_string(&archive).unwrap(), text);
        }
        fs::write(&archive, "sec").unwrap();
        assert!(entry().exists() && !archive.exists());
    }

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
