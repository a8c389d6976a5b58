//! The board's file system: a folder of the host's, which is both `/` and the current directory.
//! No path leaves it, whether by `..` or by a symbolic link.
//!
//! As on littlefs, output reaches the folder only when it is flushed, so a reset can lose it.

use std::ffi::{CStr, CString};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use cap_std::fs::{Dir, File, OpenOptions};
use ocaml_riot_bindings::files::{Access, FileSystem, LONGEST_PATH, Mount, OPEN_FILES, Volumes};
use ocaml_riot_vm::{FileError, FileKind, FileResult, Files};

/// What a path on an nRF52840 starts with, and so counts towards its length.
const BOARD_ROOT: &str = "/nvm0";

/// The folder that holds a simulated board's files. Dropping it closes them.
pub struct Folder(FileSystem<Host>);

impl Folder {
    /// Opens a folder, which is made if it is missing.
    pub fn new(path: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(path)?;
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        let open = Default::default();
        Ok(Self(FileSystem::new(Host { root, open })))
    }

    pub fn files(&mut self) -> &mut dyn Files {
        &mut self.0
    }

    /// What the program's end, and `Board.reboot`, do.
    pub(crate) fn close_all(&mut self) {
        self.0.close_all();
    }

    /// What a reset does: output that was not flushed is lost.
    pub(crate) fn reset(&mut self) {
        self.0.abandon().open = Default::default();
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.close_all();
    }
}

struct Host {
    root: Dir,
    open: [Option<Open>; OPEN_FILES],
}

struct Open {
    file: File,
    position: u64,
    /// Whether the file is to be emptied before `pending` is written.
    is_emptied: bool,
    /// Bytes and their positions, in the order of their writing.
    pending: Vec<(u64, Vec<u8>)>,
}

impl Open {
    fn length(&self) -> io::Result<u64> {
        let stored = match self.is_emptied {
            true => 0,
            false => self.file.metadata()?.len(),
        };
        let ends = self.pending.iter().map(|(at, run)| at + run.len() as u64);
        Ok(ends.fold(stored, u64::max))
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.position;
        let end = self.length()?.clamp(start, start + buffer.len() as u64);
        let mut bytes = Vec::new();
        if !self.is_emptied {
            self.file.seek(SeekFrom::Start(start))?;
            (&self.file).take(end - start).read_to_end(&mut bytes)?;
        }
        bytes.resize((end - start) as usize, 0);
        for (at, run) in &self.pending {
            for position in start.max(*at)..end.min(at + run.len() as u64) {
                bytes[(position - start) as usize] = run[(position - at) as usize];
            }
        }
        self.position = end;
        bytes.as_slice().read(buffer)
    }

    fn write(&mut self, bytes: &[u8]) {
        match self.pending.last_mut() {
            Some((at, run)) if *at + run.len() as u64 == self.position => run.extend(bytes),
            _ => self.pending.push((self.position, bytes.into())),
        }
        self.position += bytes.len() as u64;
    }

    fn sync(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_emptied) {
            self.file.set_len(0)?;
        }
        self.pending.drain(..).try_for_each(|(at, run)| {
            self.file.seek(SeekFrom::Start(at))?;
            self.file.write_all(&run)
        })
    }
}

impl Host {
    fn file(&mut self, descriptor: u8) -> FileResult<&mut Open> {
        let slot = self.open.get_mut(usize::from(descriptor));
        slot.and_then(Option::as_mut).ok_or(FileError::BadHandle)
    }
}

#[cfg(unix)]
fn relative(path: &CStr) -> FileResult<&Path> {
    use std::os::unix::ffi::OsStrExt;
    Ok(match &path.to_bytes()[1..] {
        [] => ".".as_ref(),
        rest => std::ffi::OsStr::from_bytes(rest).as_ref(),
    })
}

#[cfg(not(unix))]
fn relative(path: &CStr) -> FileResult<&Path> {
    match &path.to_str().map_err(|_| FileError::Invalid)?[1..] {
        "" => Ok(".".as_ref()),
        rest => Ok(rest.as_ref()),
    }
}

fn cause(error: io::Error) -> FileError {
    match error.kind() {
        ErrorKind::NotFound => FileError::NotFound,
        ErrorKind::AlreadyExists => FileError::Exists,
        ErrorKind::PermissionDenied => FileError::Denied,
        ErrorKind::NotADirectory => FileError::NotDirectory,
        ErrorKind::IsADirectory => FileError::IsDirectory,
        ErrorKind::DirectoryNotEmpty => FileError::NotEmpty,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            FileError::Full
        }
        ErrorKind::ReadOnlyFilesystem => FileError::ReadOnly,
        ErrorKind::InvalidFilename => FileError::NameTooLong,
        ErrorKind::ResourceBusy => FileError::Busy,
        ErrorKind::CrossesDevices => FileError::CrossDevice,
        ErrorKind::NotSeekable => FileError::NotSeekable,
        ErrorKind::InvalidInput => FileError::Invalid,
        _ => FileError::Io,
    }
}

impl Volumes for Host {
    type Kept = CString;

    fn keep(path: &CStr) -> Option<CString> {
        Some(path.into())
    }

    fn home(&self) -> &str {
        "/"
    }

    fn mount_of(&mut self, path: &CStr) -> FileResult<Mount> {
        if BOARD_ROOT.len() + path.count_bytes() > LONGEST_PATH {
            return Err(FileError::NameTooLong);
        }
        Ok(Mount {
            number: 0,
            root: 0,
            is_fat: false,
        })
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        Ok(match self.root.metadata(relative(path)?).map_err(cause)? {
            found if found.is_dir() => FileKind::Directory,
            found if found.is_file() => FileKind::Regular,
            _ => FileKind::Other,
        })
    }

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let entries = self.root.read_dir(relative(path)?).map_err(cause)?;
        let names: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.file_name())).collect();
        let mut names = names.map_err(cause)?;
        // The host's order would make a run depend on its file system.
        names.sort();
        names.iter().for_each(|name| each(name.as_encoded_bytes()));
        Ok(())
    }

    fn unlink(&mut self, path: &CStr) -> FileResult<()> {
        self.root.remove_file(relative(path)?).map_err(cause)
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        self.root
            .rename(relative(from)?, &self.root, relative(to)?)
            .map_err(cause)
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        self.root.create_dir(relative(path)?).map_err(cause)
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        self.root.remove_dir(relative(path)?).map_err(cause)
    }

    fn open(&mut self, path: &CStr, access: Access) -> FileResult<u8> {
        let vacant = self.open.iter().position(Option::is_none);
        let descriptor = vacant.ok_or(FileError::TooManyOpen)?;
        let mut options = OpenOptions::new();
        options
            .read(true)
            .write(access != Access::Read)
            .create(access == Access::Replace);
        let file = self.root.open_with(relative(path)?, &options);
        self.open[descriptor] = Some(Open {
            file: file.map_err(cause)?,
            position: 0,
            is_emptied: access == Access::Replace,
            pending: Vec::new(),
        });
        Ok(descriptor as u8)
    }

    fn close(&mut self, descriptor: u8) -> FileResult<()> {
        let synced = self.sync(descriptor);
        self.open[usize::from(descriptor)] = None;
        synced
    }

    fn read(&mut self, descriptor: u8, buffer: &mut [u8]) -> FileResult<usize> {
        self.file(descriptor)?.read(buffer).map_err(cause)
    }

    fn write(&mut self, descriptor: u8, bytes: &[u8]) -> FileResult<usize> {
        self.file(descriptor)?.write(bytes);
        Ok(bytes.len())
    }

    fn sync(&mut self, descriptor: u8) -> FileResult<()> {
        self.file(descriptor)?.sync().map_err(cause)
    }

    fn seek(&mut self, descriptor: u8, position: u32) -> FileResult<()> {
        self.file(descriptor)?.position = position.into();
        Ok(())
    }

    fn seek_end(&mut self, descriptor: u8) -> FileResult<u32> {
        let open = self.file(descriptor)?;
        open.position = open.length().map_err(cause)?;
        open.position.try_into().map_err(|_| FileError::Invalid)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use ocaml_riot_vm::OpenMode;

    #[test]
    fn no_path_leaves_the_folder() {
        let outside = tempfile::tempdir().unwrap();
        let inside = outside.path().join("board");
        let mut folder = Folder::new(&inside).unwrap();
        let files = folder.files();
        std::os::unix::fs::symlink(outside.path(), inside.join("link")).unwrap();
        let mode = OpenMode {
            write: true,
            create: true,
            ..OpenMode::default()
        };
        assert_eq!(files.open(c"/kept", mode), Ok(0));
        for path in [c"../leak", c"/../leak", c"link/leak"] {
            assert_eq!(files.open(path, mode), Err(FileError::Denied));
            assert_eq!(files.rename(c"kept", path), Err(FileError::Denied));
            assert_eq!(files.make_directory(path), Err(FileError::Denied));
        }
        assert!(inside.join("kept").exists() && !outside.path().join("leak").exists());
    }
}
