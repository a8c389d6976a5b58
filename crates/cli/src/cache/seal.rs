//! The file that marks an entry as finished, and lists what it held then.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use walkdir::WalkDir;

use super::hash;

const SEAL: &str = ".complete";

/// What of a file must be as it was when its entry was sealed. Further files do no harm.
#[derive(Clone, Copy)]
pub(super) enum Check {
    Nothing,
    Content,
    /// For entries that are too large to read at every use.
    SizeAndTime,
}

impl Check {
    fn stamp(self, path: &Path) -> io::Result<u64> {
        let metadata = fs::symlink_metadata(path)?;
        Ok(match self {
            _ if metadata.is_dir() => 0,
            _ if metadata.is_symlink() => hash(fs::read_link(path)?),
            Self::Content => hash(fs::read(path)?),
            _ => hash((metadata.len(), metadata.modified()?)),
        })
    }

    pub fn seal(self, folder: &Path) -> io::Result<()> {
        let mut stamps = BTreeMap::new();
        if !matches!(self, Self::Nothing) {
            for entry in WalkDir::new(folder).min_depth(1) {
                let path = entry?.into_path();
                let name = path.strip_prefix(folder).map_err(io::Error::other)?;
                if name != Path::new(SEAL) {
                    stamps.insert(name.display().to_string(), self.stamp(&path)?);
                }
            }
        }
        fs::write(folder.join(SEAL), serde_json::to_vec(&stamps)?)
    }

    /// Whether `folder` is sealed, and has not been damaged since.
    pub fn is_intact(self, folder: &Path) -> bool {
        let Ok(seal) = fs::read(folder.join(SEAL)) else {
            return false;
        };
        let is_unchanged =
            |(name, stamp): (String, u64)| self.stamp(&folder.join(name)).ok() == Some(stamp);
        matches!(self, Self::Nothing)
            || serde_json::from_slice::<BTreeMap<_, _>>(&seal)
                .is_ok_and(|stamps| stamps.into_iter().all(is_unchanged))
    }
}

/// Makes `folder` count as unfinished.
pub(super) fn remove(folder: &Path) {
    _ = fs::remove_file(folder.join(SEAL));
}
