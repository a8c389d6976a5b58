//! Locks between processes, whose files exist only while they are held.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::interrupt::Transient;

/// The fields are dropped in order, so the file goes while it is still locked.
pub(super) struct Lock {
    _path: Transient,
    _file: File,
}

impl Lock {
    /// Takes the lock `name` in the folder `root`. Calls `on_wait` before it waits for another holder.
    pub fn take(root: &Path, name: &str, on_wait: impl Fn()) -> Result<Self> {
        let path = root.join(format!("{name}.lock"));
        let cannot_write = || {
            let root = root.display();
            format!("cannot write to {root} (set XDG_CACHE_HOME to a writable folder)")
        };
        fs::create_dir_all(root).with_context(cannot_write)?;
        loop {
            let mut opened = None;
            let taken = Transient::new(|| {
                let file = opened.insert(File::create(&path)?);
                file.try_lock()?;
                // The last holder may have removed this file since it was opened.
                let number = file.metadata()?.ino();
                match fs::metadata(&path) {
                    Ok(current) if current.ino() == number => Ok(path.clone()),
                    _ => Err(io::Error::from(ErrorKind::Interrupted)),
                }
            });
            match (taken, opened) {
                (Ok(_path), Some(_file)) => return Ok(Self { _path, _file }),
                (Err(error), Some(file)) if error.kind() == ErrorKind::WouldBlock => {
                    on_wait();
                    file.lock()?;
                }
                (Err(error), _) if error.kind() != ErrorKind::Interrupted => {
                    return Err(error).with_context(cannot_write);
                }
                _ => {}
            }
        }
    }
}
