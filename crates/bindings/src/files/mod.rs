//! Files that behave as on Linux, on file systems that do not.
//!
//! [`FileSystem`] has all the rules, and [`Volumes`] is the little that it asks of a board.

mod lookup;
mod open;
mod path;
mod private;
mod rename;
pub mod slot;
mod volume;

use core::ffi::CStr;
use lookup::{Ending, Found, Place};
use ocaml_riot_vm::{FileError, FileKind, FileResult, Files, OpenMode, SeekFrom};
use open::{Channel, File, LAST_POSITION, Output};
pub use path::{LONGEST_NAME, LONGEST_PATH};
pub use rename::LARGEST_COPY;
pub use volume::{Access, Mount, Volumes};

/// RIOT's `VFS_MAX_OPEN_FILES`, less the standard streams.
pub const OPEN_FILES: usize = 13;

/// The files of a program, of which `FILES` channels can be open.
pub struct FileSystem<V: Volumes, const FILES: usize = OPEN_FILES> {
    volumes: V,
    /// By handle.
    channels: [Option<Channel>; FILES],
    files: [Option<File<V::Kept>>; FILES],
    /// A bit for each mount that has been rid of what the last reset left.
    tidied: u32,
}

impl<V: Volumes, const FILES: usize> FileSystem<V, FILES> {
    pub const fn new(volumes: V) -> Self {
        const { assert!(FILES <= private::Private::MOST_REMOVED) };
        Self {
            volumes,
            channels: [None; FILES],
            files: [const { None }; FILES],
            tidied: 0,
        }
    }

    /// Closes what the program has left open, so that what it wrote is kept.
    pub fn close_all(&mut self) {
        (0..FILES as u32).for_each(|handle| _ = self.close(handle));
    }

    /// Forgets the open files without a word to the volumes, as a reset does, and gives those.
    pub fn abandon(&mut self) -> &mut V {
        self.channels = [None; FILES];
        self.files = [const { None }; FILES];
        self.tidied = 0;
        &mut self.volumes
    }
}

impl<V: Volumes, const FILES: usize> Files for FileSystem<V, FILES> {
    fn open(&mut self, path: &CStr, mode: OpenMode) -> FileResult<u32> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        let opened = self.open_place(place, mode);
        opened.map_err(|error| place.refusal::<V>(error))
    }

    #[inline(never)]
    fn close(&mut self, handle: u32) -> FileResult<()> {
        let channel = *self.channel(handle)?;
        let flushed = match channel.output {
            Output::Pending => self.flush_channel(handle),
            _ => Ok(()),
        };
        if let Some(slot) = self.channels.get_mut(handle as usize) {
            *slot = None;
        }
        flushed.and(channel.file().map_or(Ok(()), |it| self.drop_if_unused(it)))
    }

    fn read(&mut self, handle: u32, buffer: &mut [u8]) -> FileResult<usize> {
        self.read_channel(handle, buffer)
    }

    fn write(&mut self, handle: u32, bytes: &[u8]) -> FileResult<()> {
        self.write_channel(handle, bytes)
    }

    fn flush(&mut self, handle: u32) -> FileResult<()> {
        self.flush_channel(handle)
    }

    fn seek(&mut self, handle: u32, to: SeekFrom) -> FileResult<u64> {
        let channel = *self.channel(handle)?;
        let position = match to {
            SeekFrom::Start(position) if position <= LAST_POSITION.into() => position as u32,
            SeekFrom::Start(_) => return Err(FileError::Invalid),
            SeekFrom::Current => channel.position,
            SeekFrom::End => self.length(channel.file()?)?,
        };
        self.channel(handle)?.position = position;
        Ok(position.into())
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        place.kind()
    }

    fn remove(&mut self, path: &CStr) -> FileResult<()> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        self.remove_file(place)
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        let (source, target) = (&mut { Place::TOP }, &mut { Place::TOP });
        self.find(from, source)?;
        self.find(to, target)?;
        self.rename_place(source, target)
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        if let Found::Some(_) = place.found {
            return Err(FileError::Exists);
        }
        self.prepare_name(place)?;
        let made = self.volumes.make_directory(place.path.c_str());
        made.map_err(|error| place.refusal::<V>(error))
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        match place.ending {
            Ending::Dot => return Err(FileError::Invalid),
            Ending::DotDot => return Err(FileError::NotEmpty),
            _ => place.expect_folder()?,
        }
        place.inside_mount()?;
        self.expect_empty(&place.path)?;
        self.volumes.remove_directory(place.path.c_str())
    }

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let place = &mut { Place::TOP };
        self.find(path, place)?;
        place.expect_folder()?;
        let is_top = place.inside_mount().is_err();
        self.volumes.list(place.path.c_str(), &mut |name| {
            if !(is_top && private::is_private(name)) {
                each(name);
            }
        })
    }

    fn current_directory(&self) -> &str {
        self.volumes.home()
    }
}
