//! The files that the rules keep for themselves, at the top of a volume. Programs never see them.
//!
//! Each is named `.ocaml-riot-1` and a letter. The digit is the version of their meaning.

use super::path::Path;
use super::{Access, FileSystem, Mount, Volumes};
use ocaml_riot_vm::{FileError, FileResult};

const PREFIX: &[u8] = b".ocaml-riot-1";

/// The letter of a private file.
#[derive(Clone, Copy)]
pub(super) struct Private(u8);

impl Private {
    /// A rename that has begun: both paths within the volume, each followed by a zero. If the
    /// second is empty, the file is being removed.
    pub const RENAME: Self = Self(b'x');
    /// It is there while FAT's own rename runs, and empty but during [`FileSystem::separate`].
    pub const SPARE: Self = Self(b'y');
    /// An empty file. It says that names in capitals are meant so, on this FAT.
    pub const CAPITALS: Self = Self(b'z');

    /// The letters before these are for files that were removed while they were open.
    pub const MOST_REMOVED: usize = 23;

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
    matches!(name, [start @ .., b'a'..=b'z'] if start == PREFIX)
}

/// Whether a file of this name would be taken for a private one.
pub(super) fn is_reserved(name: &[u8], ignores_case: bool) -> bool {
    match name {
        [start @ .., last] if ignores_case => {
            last.is_ascii_alphabetic() && start.eq_ignore_ascii_case(PREFIX)
        }
        _ => is_private(name),
    }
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

    /// Notes a rename in the file `note`, which starts as any path in `mount`.
    #[inline(never)]
    pub(super) fn note(
        &mut self,
        mount: Mount,
        note: &mut Path,
        paths: [&Path; 2],
    ) -> FileResult<()> {
        // The note needs a descriptor, and a copy needs two.
        (FILES.saturating_sub(2)..FILES).for_each(|file| self.park(file));
        Private::RENAME.place(mount, note)?;
        let parts = paths.map(|path| path.bytes().get(mount.root..).unwrap_or_default());
        self.store(note, &parts)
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
        let [from, to] = &paths;
        if !is_whole {
            return Ok(());
        } else if V::is_fat(mount) && to.len() == mount.root {
            return self.volumes.unlink(from.c_str());
        } else if V::is_fat(mount) && self.separate(mount, from, to)? {
            return Ok(());
        }
        let kind = self.volumes.kind(from.c_str())?;
        self.shift(mount, kind, from, to)
    }

    /// Finishes FAT's own rename if it may have left both names on one file, and tells whether it
    /// did. Removing either name would free the contents of the other, so those are copied away first.
    #[inline(never)]
    fn separate(&mut self, mount: Mount, from: &Path, to: &Path) -> FileResult<bool> {
        let mut spare = from.clone();
        Private::SPARE.place(mount, &mut spare)?;
        match [&spare, from, to].map(|path| self.stored_length(path)) {
            [Ok(_), Ok(length), Ok(other)] if length == other => {
                self.copy(from, &spare, u32::MAX)?;
                self.volumes.unlink(from.c_str())?;
            }
            [Ok(1..), Err(FileError::NotFound), _] => {}
            _ => return Ok(false),
        }
        self.copy(&spare, to, u32::MAX).map(|()| true)
    }

    #[inline(never)]
    fn stored_length(&mut self, path: &Path) -> FileResult<u32> {
        let file = self.volumes.open(path.c_str(), Access::Read)?;
        let length = self.volumes.seek_end(file);
        self.volumes.close(file).and(length)
    }
}
