//! The board's file system: a folder of the host's, which is both `/` and the current directory.
//! No path leaves it, whether by `..` or by a symbolic link.

use std::ffi::CStr;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::Path;

use cap_std::fs::{Dir, File, OpenOptions};
use ocaml_riot_vm::{FileError, FileKind, FileResult, Files, OpenMode, SeekFrom};

/// RIOT's `VFS_MAX_OPEN_FILES`, less the standard streams.
const MAX_OPEN: usize = 13;

/// The folder that holds a simulated board's files.
pub struct Folder {
    root: Dir,
    open: [Option<File>; MAX_OPEN],
}

impl Folder {
    /// Opens a folder, which is made if it is missing.
    pub fn new(path: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(path)?;
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority())?;
        Ok(Self {
            root,
            open: Default::default(),
        })
    }

    /// What a reset does.
    pub(crate) fn close_all(&mut self) {
        self.open = Default::default();
    }

    fn slot(&mut self, handle: u32) -> FileResult<&mut Option<File>> {
        self.open
            .get_mut(handle as usize)
            .ok_or(FileError::BadHandle)
    }

    fn file(&mut self, handle: u32) -> FileResult<&mut File> {
        self.slot(handle)?.as_mut().ok_or(FileError::BadHandle)
    }
}

fn relative(path: &CStr) -> FileResult<&str> {
    match path.to_str().map_err(|_| FileError::Invalid)? {
        "" => Err(FileError::NotFound),
        path => Ok(Some(path.trim_start_matches('/'))
            .filter(|rest| !rest.is_empty())
            .unwrap_or(".")),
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

impl Files for Folder {
    fn open(&mut self, path: &CStr, mode: OpenMode) -> FileResult<u32> {
        let handle = self
            .open
            .iter()
            .position(Option::is_none)
            .ok_or(FileError::TooManyOpen)?;
        let mut options = OpenOptions::new();
        options
            .read(mode.read)
            .write(mode.write)
            .append(mode.append);
        options
            .create(mode.create)
            .create_new(mode.create && mode.exclusive);
        let file = self
            .root
            .open_with(relative(path)?, &options)
            .map_err(cause)?;
        if mode.truncate && mode.write {
            file.set_len(0).map_err(cause)?;
        }
        self.open[handle] = Some(file);
        Ok(handle as u32)
    }

    fn close(&mut self, handle: u32) -> FileResult<()> {
        self.slot(handle)?
            .take()
            .map(drop)
            .ok_or(FileError::BadHandle)
    }

    fn read(&mut self, handle: u32, buffer: &mut [u8]) -> FileResult<usize> {
        self.file(handle)?.read(buffer).map_err(cause)
    }

    fn write(&mut self, handle: u32, bytes: &[u8]) -> FileResult<()> {
        self.file(handle)?.write_all(bytes).map_err(cause)
    }

    fn flush(&mut self, handle: u32) -> FileResult<()> {
        self.file(handle)?.flush().map_err(cause)
    }

    fn seek(&mut self, handle: u32, to: SeekFrom) -> FileResult<u64> {
        let to = match to {
            SeekFrom::Start(position) => io::SeekFrom::Start(position),
            SeekFrom::Current => io::SeekFrom::Current(0),
            SeekFrom::End => io::SeekFrom::End(0),
        };
        self.file(handle)?.seek(to).map_err(cause)
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        Ok(match self.root.metadata(relative(path)?).map_err(cause)? {
            found if found.is_dir() => FileKind::Directory,
            found if found.is_file() => FileKind::Regular,
            _ => FileKind::Other,
        })
    }

    fn remove(&mut self, path: &CStr) -> FileResult<()> {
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

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let entries = self.root.read_dir(relative(path)?).map_err(cause)?;
        let names: io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.file_name())).collect();
        let mut names = names.map_err(cause)?;
        // The host's order would make a run depend on its file system.
        names.sort();
        names.iter().for_each(|name| each(name.as_encoded_bytes()));
        Ok(())
    }

    fn current_directory(&self) -> &str {
        "/"
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_path_leaves_the_folder() {
        let outside = tempfile::tempdir().unwrap();
        let inside = outside.path().join("board");
        let mut folder = Folder::new(&inside).unwrap();
        std::os::unix::fs::symlink(outside.path(), inside.join("link")).unwrap();
        let mode = OpenMode {
            write: true,
            create: true,
            ..OpenMode::default()
        };
        assert_eq!(folder.open(c"/kept", mode), Ok(0));
        for path in [c"../leak", c"/../leak", c"link/leak"] {
            assert_eq!(folder.open(path, mode), Err(FileError::Denied));
            assert_eq!(folder.rename(c"kept", path), Err(FileError::Denied));
            assert_eq!(folder.make_directory(path), Err(FileError::Denied));
        }
        assert!(inside.join("kept").exists() && !outside.path().join("leak").exists());
    }
}
