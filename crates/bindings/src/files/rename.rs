//! Renaming and removing, which open files live through.

use super::lookup::{Ending, FOLDER, Found, Place};
use super::path::Path;
use super::private::{Private, is_private};
use super::{Access, FileSystem, Mount, Volumes};
use ocaml_riot_vm::{FileError, FileKind, FileResult};

/// On FAT a file of up to this many bytes is renamed by copying it, which a power cut cannot harm.
pub const LARGEST_COPY: u32 = 64 << 10;

impl<V: Volumes, const FILES: usize> FileSystem<V, FILES> {
    pub(super) fn remove_file(&mut self, place: &Place) -> FileResult<()> {
        if place.kind()? == FileKind::Directory {
            return Err(FileError::IsDirectory);
        }
        let Some(file) = self.file_at(&place.path) else {
            return self.volumes.unlink(place.path.c_str());
        };
        let mount = place.inside_mount()?;
        if !V::is_fat(mount) {
            return self.set_aside(mount, file, &place.path);
        }
        // A cut can leave both names on the file, and then both must go.
        let mut note = place.path.clone();
        _ = self.note(mount, &mut note, [&place.path, &Path::TOP]);
        let outcome = self.set_aside(mount, file, &place.path);
        self.discard(mount, Private::RENAME, &mut note);
        outcome
    }

    /// Removes a private file, if it is there. `path` is any in `mount`.
    #[inline(never)]
    fn discard(&mut self, mount: Mount, private: Private, path: &mut Path) {
        if private.place(mount, path).is_ok() {
            _ = self.volumes.unlink(path.c_str());
        }
    }

    /// Gives an open file a private name, until it is closed.
    #[inline(never)]
    fn set_aside(&mut self, mount: Mount, file: usize, path: &Path) -> FileResult<()> {
        let mut aside = path.clone();
        Private::removed(file).place(mount, &mut aside)?;
        let kept = V::keep(aside.c_str()).ok_or(FileError::TooManyOpen)?;
        self.park(file);
        self.shift(mount, FileKind::Regular, path, &aside)?;
        let file = self.file(file)?;
        (file.path, file.is_removed) = (kept, true);
        Ok(())
    }

    /// FAT would say "Permission denied".
    #[inline(never)]
    pub(super) fn expect_empty(&mut self, folder: &Path) -> FileResult<()> {
        let mut outcome = Ok(());
        self.volumes.list(folder.c_str(), &mut |name| {
            if !matches!(name, b"." | b"..") {
                outcome = Err(FileError::NotEmpty);
            }
        })?;
        outcome
    }

    /// Refuses what Linux refuses, in its order.
    #[inline(never)]
    pub(super) fn rename_place(&mut self, from: &Place, to: &mut Place) -> FileResult<()> {
        if to.mount.is_none() || from.mount.is_none() {
            return Err(FileError::NotFound);
        }
        if from.is_dots() || to.is_dots() {
            return Err(FileError::Busy);
        }
        let mount = from.inside_mount()?;
        if to.inside_mount()?.number != mount.number {
            return Err(FileError::CrossDevice);
        }
        let kind = from.kind()?;
        let is_folder = kind == FileKind::Directory;
        if !is_folder && to.ending == Ending::Slash {
            return Err(FileError::NotDirectory);
        }
        match (from.path.rest_of(to.path.bytes()), to.found) {
            (Some([]), _) => return Ok(()),
            (Some(_), _) => return Err(FileError::Invalid),
            _ if to.path.rest_of(from.path.bytes()).is_some() => return Err(FileError::NotEmpty),
            (_, FOLDER) if is_folder => self.expect_empty(&to.path)?,
            (_, FOLDER) => return Err(FileError::IsDirectory),
            (_, Found::Some(_)) if is_folder => return Err(FileError::NotDirectory),
            _ => {}
        }
        let is_respelling = V::is_fat(mount)
            && to.found == Found::Barred(FileError::OtherSpelling)
            && from.path.bytes().eq_ignore_ascii_case(to.path.bytes());
        if is_respelling {
            to.found = Found::Nothing;
        }
        self.prepare_name(to)?;

        let mut new_paths = [const { None }; FILES];
        self.plan_paths(&from.path, &to.path, &mut new_paths)?;
        if let Some(file) = self.file_at(&from.path) {
            self.park(file);
        }
        if is_respelling {
            let renamed = self.volumes.rename(from.path.c_str(), to.path.c_str());
            renamed.map_err(|error| V::refusal(mount, error))?;
        } else {
            self.replace(mount, kind, &from.path, &to.path)?;
        }
        for pair in self.files.iter_mut().zip(&mut new_paths) {
            if let (Some(file), path) = pair
                && let Some(path) = path.take()
            {
                file.path = path;
            }
        }
        Ok(())
    }

    /// Works out where open files will be, while the rename can still be refused.
    #[inline(never)]
    fn plan_paths(&self, from: &Path, to: &Path, paths: &mut [Option<V::Kept>]) -> FileResult<()> {
        let mut new = to.clone();
        for (file, path) in self.files.iter().zip(paths) {
            if let Some(rest) = file.as_ref().and_then(|file| from.rest_of(file.path())) {
                new.truncate(to.len());
                new.append(rest)?;
                *path = Some(V::keep(new.c_str()).ok_or(FileError::TooManyOpen)?);
            }
        }
        Ok(())
    }

    /// A rename that takes several steps is noted first, so that it can be finished after a reset.
    #[inline(never)]
    fn replace(&mut self, mount: Mount, kind: FileKind, from: &Path, to: &Path) -> FileResult<()> {
        let target = self.file_at(to);
        let is_noted = target.is_some() || V::is_fat(mount) && kind == FileKind::Regular;
        let mut note = from.clone();
        let noted = match is_noted {
            true => self.note(mount, &mut note, [from, to]),
            false => Ok(()),
        };
        // Every rename on FAT is noted, and one may be how the program makes room on a full volume.
        let outcome = (if V::is_fat(mount) { Ok(()) } else { noted })
            .and_then(|()| target.map_or(Ok(()), |file| self.set_aside(mount, file, to)))
            .and_then(|()| self.shift(mount, kind, from, to));
        if let (Err(_), Some(file)) = (outcome, target) {
            self.put_back(file, to);
        }
        if is_noted {
            self.discard(mount, Private::RENAME, &mut note);
        }
        outcome
    }

    /// Undoes [`Self::set_aside`], so that a rename which fails does not cost its target.
    #[inline(never)]
    fn put_back(&mut self, file: usize, path: &Path) {
        if let Some(Some(file)) = self.files.get_mut(file)
            && file.is_removed
            && let Some(kept) = V::keep(path.c_str())
            && self
                .volumes
                .rename(file.path.as_ref(), path.c_str())
                .is_ok()
        {
            (file.path, file.is_removed) = (kept, false);
        }
    }

    /// Moves what is not open over what is not open. If a reset cuts it short, it may be run again.
    #[inline(never)]
    pub(super) fn shift(
        &mut self,
        mount: Mount,
        kind: FileKind,
        from: &Path,
        to: &Path,
    ) -> FileResult<()> {
        if !V::is_fat(mount) {
            let outcome = self.volumes.rename(from.c_str(), to.c_str());
            // littlefs can fail after the step that counts.
            return match outcome {
                Err(_) if self.volumes.kind(from.c_str()) == Err(FileError::NotFound) => Ok(()),
                _ => outcome,
            };
        }
        if kind == FileKind::Regular && self.copy(from, to, LARGEST_COPY).is_ok() {
            match self.volumes.unlink(from.c_str()) {
                // It is read-only, which does not stop a rename.
                Err(FileError::Denied) => {}
                outcome => return outcome,
            }
        }
        self.relink(mount, from, to)
    }

    /// FAT's own rename, which writes the new name before it removes the old.
    #[inline(never)]
    fn relink(&mut self, mount: Mount, from: &Path, to: &Path) -> FileResult<()> {
        let mut spare = from.clone();
        Private::SPARE.place(mount, &mut spare)?;
        // A file that is being set aside needs no rescue.
        if !is_private(to.name()) || to.folder_len() != mount.root {
            _ = self.store(&spare, &[]);
        }
        let outcome = match self.volumes.unlink(to.c_str()) {
            Ok(()) | Err(FileError::NotFound) => {
                let renamed = self.volumes.rename(from.c_str(), to.c_str());
                renamed.map_err(|error| V::refusal(mount, error))
            }
            error => error,
        };
        self.discard(mount, Private::SPARE, &mut spare);
        outcome
    }

    #[inline(never)]
    pub(super) fn copy(&mut self, from: &Path, to: &Path, largest: u32) -> FileResult<()> {
        let volumes = &mut self.volumes;
        let source = volumes.open(from.c_str(), Access::Read)?;
        let mut copy = || {
            if volumes.seek_end(source)? > largest {
                return Err(FileError::Unsupported);
            }
            volumes.seek(source, 0)?;
            let target = volumes.open(to.c_str(), Access::Replace)?;
            let mut buffer = [0; 128];
            let copied = loop {
                let count = volumes.read(source, &mut buffer);
                match count.map(|count| buffer.get(..count).unwrap_or_default()) {
                    Ok([]) => break Ok(()),
                    bytes => match bytes.and_then(|bytes| volumes.write_all(target, bytes)) {
                        Ok(()) => {}
                        error => break error,
                    },
                }
            };
            copied.and(volumes.close(target))
        };
        copy().and(volumes.close(source))
    }
}
