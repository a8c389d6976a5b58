//! The files that the rules keep for themselves, at the top of a volume. Programs never see them.
//!
//! Each is named `.ocaml-riot-1` and a letter. The digit is the version of their meaning.

use super::path::Path;
use super::{Access, FileSystem, Mount, Volumes};
use ocaml_riot_vm::FileResult;

const PREFIX: &[u8] = b".ocaml-riot-1";

/// The letter of a private file.
#[derive(Clone, Copy)]
pub(super) struct Private(u8);

impl Private {
    /// A rename that has begun: both paths within the volume, each followed by a zero.
    pub const RENAME: Self = Self(b'y');
    /// An empty file. It says that names in capitals are meant so, on this FAT.
    pub const CAPITALS: Self = Self(b'z');

    /// The letters before these are for files that were removed while they were open.
    pub const MOST_REMOVED: usize = 24;

    pub fn removed(number: usize) -> Self {
        Self(b'a' + number as u8)
    }

    /// Turns any path in `mount` into this file's.
    #[inline(never)]
    pub fn place(self, mount: Mount, path: &mut Path) -> FileResult<()> {
        path.truncate(mount.root);
        path.push(PREFIX)?;
        path.append(&[self.0])
    }
}

pub(super) fn is_private(name: &[u8]) -> bool {
    name.split_last().is_some_and(|(_, start)| start == PREFIX)
}

impl<V: Volumes, const FILES: usize> FileSystem<V, FILES> {
    /// Makes a file of `parts`, each followed by a zero.
    #[inline(never)]
    pub(super) fn store(&mut self, path: &Path, parts: &[&[u8]]) -> FileResult<()> {
        let volumes = &mut self.volumes;
        let file = volumes.open(path.c_str(), Access::Replace)?;
        let written = parts.iter().try_for_each(|part| {
            volumes.write_all(file, part)?;
            volumes.write_all(file, &[0])
        });
        written.and(volumes.close(file))
    }

    /// Deals with what a reset has left in the volume of `inside`. A volume that cannot be written
    /// must still be read, so errors are ignored.
    #[inline(never)]
    pub(super) fn tidy(&mut self, mount: Mount, inside: &Path) {
        let mut path = inside.clone();
        path.truncate(mount.root);
        let mut letters = 0u32;
        _ = self.volumes.list(path.c_str(), &mut |name| {
            if let (true, Some(letter @ b'a'..=b'y')) = (is_private(name), name.last()) {
                letters |= 1 << (letter - b'a');
            }
        });
        for letter in (b'a'..=b'y').filter(|letter| letters >> (letter - b'a') & 1 != 0) {
            if Private(letter).place(mount, &mut path).is_ok() {
                if letter == Private::RENAME.0 {
                    _ = self.finish_rename(mount, &path);
                }
                _ = self.volumes.unlink(path.c_str());
            }
        }
    }

    /// Carries out the rename in `note`, if that was written whole and the file has yet to move.
    #[inline(never)]
    fn finish_rename(&mut self, mount: Mount, note: &Path) -> FileResult<()> {
        let file = self.volumes.open(note.c_str(), Access::Read)?;
        let mut paths = [note.clone(), note.clone()];
        let is_whole = paths.iter_mut().all(|path| {
            path.truncate(mount.root);
            let mut byte = [0];
            while self.volumes.read(file, &mut byte) == Ok(1) {
                if byte == [0] || path.append(&byte).is_err() {
                    return byte == [0];
                }
            }
            false
        });
        self.volumes.close(file)?;
        if is_whole {
            let [from, to] = &paths;
            let kind = self.volumes.kind(from.c_str())?;
            self.shift(mount, kind, from, to)?;
        }
        Ok(())
    }
}
