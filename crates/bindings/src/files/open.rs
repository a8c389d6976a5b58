//! Open files. The channels of one file share one descriptor, and each has a position of its own.

use super::lookup::{Ending, FOLDER, Found, Place};
use super::path::Path;
use super::{Access, FileSystem, Volumes};
use ocaml_riot_vm::{FileError, FileKind, FileResult, OpenMode};

/// The VFS counts in signed words.
pub(super) const LAST_POSITION: u32 = i32::MAX as u32;

pub(super) struct File<Kept> {
    pub path: Kept,
    /// There is none after [`FileSystem::park`], until the file is next used.
    descriptor: Option<u8>,
    /// The descriptor's position.
    cursor: u32,
    /// As last seen. Only others, such as C code, can have made the file longer.
    length: u32,
    is_writable: bool,
    is_fat: bool,
    /// It has a private name, and goes with its last channel.
    pub is_removed: bool,
}

impl<Kept: AsRef<core::ffi::CStr>> File<Kept> {
    pub fn path(&self) -> &[u8] {
        self.path.as_ref().to_bytes()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Kept,
    /// A reset would lose it.
    Pending,
    /// Some may be lost, so no more is taken.
    Failed(FileError),
}

#[derive(Clone, Copy)]
pub(super) struct Channel {
    /// A folder, which can be opened but not read, has none.
    pub file: Option<u8>,
    pub position: u32,
    pub writes: bool,
    appends: bool,
    pub output: Output,
}

impl Channel {
    pub fn file(&self) -> FileResult<usize> {
        self.file.map(usize::from).ok_or(FileError::IsDirectory)
    }
}

fn vacancy<T>(slots: &[Option<T>]) -> FileResult<usize> {
    let vacant = slots.iter().position(Option::is_none);
    vacant.ok_or(FileError::TooManyOpen)
}

impl<V: Volumes, const FILES: usize> FileSystem<V, FILES> {
    pub(super) fn channel(&mut self, handle: u32) -> FileResult<&mut Channel> {
        let slot = self.channels.get_mut(handle as usize);
        slot.and_then(Option::as_mut).ok_or(FileError::BadHandle)
    }

    pub(super) fn file(&mut self, file: usize) -> FileResult<&mut File<V::Kept>> {
        let slot = self.files.get_mut(file);
        slot.and_then(Option::as_mut).ok_or(FileError::BadHandle)
    }

    #[inline(never)]
    pub(super) fn file_at(&self, path: &Path) -> Option<usize> {
        let is_there = |file: &File<_>| file.path() == path.bytes();
        let mut files = self.files.iter();
        files.position(|file| file.as_ref().is_some_and(is_there))
    }

    #[inline(never)]
    pub(super) fn open_place(&mut self, place: &Place, mode: OpenMode) -> FileResult<u32> {
        let handle = vacancy(&self.channels)?;
        let is_new = mode.create && !matches!(place.found, Found::Some(_));
        if mode.create && place.ending == Ending::Slash {
            return Err(FileError::IsDirectory);
        } else if is_new {
            self.prepare_name(place)?;
        } else if mode.create && mode.exclusive {
            return Err(FileError::Exists);
        } else if place.kind()? == FileKind::Directory
            && (mode.write || mode.create || mode.truncate)
        {
            return Err(FileError::IsDirectory);
        }
        let file = match place.found {
            FOLDER => None,
            _ => Some(self.attach(place, mode.write, is_new || mode.truncate)? as u8),
        };
        self.channels[handle] = Some(Channel {
            file,
            position: 0,
            writes: mode.write,
            appends: mode.append,
            output: match mode.truncate {
                true => Output::Pending,
                false => Output::Kept,
            },
        });
        Ok(handle as u32)
    }

    /// Opens a file, or joins those who have it open.
    fn attach(&mut self, place: &Place, writes: bool, empties: bool) -> FileResult<usize> {
        let number = self.file_at(&place.path).map_or(vacancy(&self.files), Ok)?;
        if let Some(slot @ None) = self.files.get_mut(number) {
            *slot = Some(File {
                path: V::keep(place.path.c_str()).ok_or(FileError::TooManyOpen)?,
                descriptor: None,
                cursor: 0,
                length: 0,
                is_writable: false,
                is_fat: place.mount.is_some_and(V::is_fat),
                is_removed: false,
            });
        }
        let was_writable = self.file(number)?.is_writable;
        if empties || writes && !was_writable {
            self.park(number);
            self.file(number)?.is_writable = true;
        }
        let opened = self.descriptor(number, empties);
        if opened.is_err() {
            self.file(number)?.is_writable = was_writable;
            _ = self.drop_if_unused(number);
        }
        opened.map(|_| number)
    }

    /// Opens the file if it is parked.
    #[inline(never)]
    fn descriptor(&mut self, number: usize, empties: bool) -> FileResult<u8> {
        let Some(Some(file)) = self.files.get_mut(number) else {
            return Err(FileError::BadHandle);
        };
        if let Some(descriptor) = file.descriptor {
            return Ok(descriptor);
        }
        let access = match file.is_writable {
            _ if empties => Access::Replace,
            true => Access::Update,
            false => Access::Read,
        };
        let descriptor = self.volumes.open(file.path.as_ref(), access)?;
        (file.descriptor, file.cursor, file.length) = (Some(descriptor), 0, 0);
        Ok(descriptor)
    }

    /// Gives up the descriptor, which keeps what was written. Channels hear of a failure later.
    #[inline(never)]
    pub(super) fn park(&mut self, file: usize) {
        if let Some(descriptor) = self.file(file).ok().and_then(|it| it.descriptor.take()) {
            let outcome = self.volumes.close(descriptor);
            self.settle(file, outcome);
        }
    }

    /// Tells the channels of a file what became of their pending output.
    #[inline(never)]
    fn settle(&mut self, file: usize, outcome: FileResult<()>) {
        for channel in self.channels.iter_mut().flatten() {
            if channel.file == Some(file as u8) && channel.output == Output::Pending {
                channel.output = outcome.map_or_else(Output::Failed, |()| Output::Kept);
            }
        }
    }

    /// After an error a descriptor is of no more use, and pending output may be lost.
    #[inline(never)]
    fn fail(&mut self, file: usize, error: FileError) -> FileError {
        self.settle(file, Err(error));
        self.park(file);
        error
    }

    #[inline(never)]
    pub(super) fn drop_if_unused(&mut self, file: usize) -> FileResult<()> {
        let mut channels = self.channels.iter().flatten();
        if channels.any(|channel| channel.file == Some(file as u8)) {
            return Ok(());
        }
        let Some(file) = self.files.get_mut(file).and_then(Option::take) else {
            return Ok(());
        };
        let closed = file.descriptor.map_or(Ok(()), |it| self.volumes.close(it));
        match file.is_removed {
            true => self.volumes.unlink(file.path.as_ref()),
            false => closed,
        }
    }

    #[inline(never)]
    pub(super) fn length(&mut self, number: usize) -> FileResult<u32> {
        let descriptor = self.descriptor(number, false)?;
        let length = self.volumes.seek_end(descriptor);
        let length = length.map_err(|error| self.fail(number, error))?;
        let file = self.file(number)?;
        (file.cursor, file.length) = (length, length);
        Ok(length)
    }

    /// Puts the descriptor at `position`, or at the end if that comes first, and tells where.
    #[inline(never)]
    fn approach(&mut self, number: usize, position: u32) -> FileResult<(u8, u32)> {
        let descriptor = self.descriptor(number, false)?;
        let position = match position > self.file(number)?.length {
            true => position.min(self.length(number)?),
            false => position,
        };
        self.go_to(number, descriptor, position)?;
        Ok((descriptor, position))
    }

    #[inline(never)]
    fn go_to(&mut self, number: usize, descriptor: u8, position: u32) -> FileResult<()> {
        if core::mem::replace(&mut self.file(number)?.cursor, position) != position {
            let moved = self.volumes.seek(descriptor, position);
            moved.map_err(|error| self.fail(number, error))?;
        }
        Ok(())
    }

    /// Notes that `count` bytes have passed through a channel.
    #[inline(never)]
    fn advance(&mut self, handle: u32, number: usize, count: usize) -> FileResult<()> {
        let channel = self.channel(handle)?;
        channel.position = channel.position.wrapping_add(count as u32);
        let file = self.file(number)?;
        file.cursor = file.cursor.wrapping_add(count as u32);
        file.length = file.length.max(file.cursor);
        Ok(())
    }

    pub(super) fn read_channel(&mut self, handle: u32, buffer: &mut [u8]) -> FileResult<usize> {
        let channel = *self.channel(handle)?;
        if channel.writes {
            return Err(FileError::BadHandle);
        }
        let file = channel.file()?;
        let (descriptor, position) = self.approach(file, channel.position)?;
        if position < channel.position {
            return Ok(0);
        }
        let count = self.volumes.read(descriptor, buffer);
        let count = count.map_err(|error| self.fail(file, error))?;
        self.advance(handle, file, count).map(|()| count)
    }

    pub(super) fn write_channel(&mut self, handle: u32, bytes: &[u8]) -> FileResult<()> {
        let channel = self.channel(handle)?;
        match channel.output {
            _ if bytes.is_empty() => return Ok(()),
            _ if !channel.writes => return Err(FileError::BadHandle),
            Output::Failed(error) => return Err(error),
            _ => {}
        }
        let (channel, file) = (*channel, channel.file()?);
        self.channel(handle)?.output = Output::Pending;
        let written = self.put(file, (!channel.appends).then_some(channel.position), bytes);
        written.map_err(|error| self.fail(file, error))?;
        self.advance(handle, file, bytes.len())
    }

    /// Writes at `position`, or else at the end.
    fn put(&mut self, file: usize, position: Option<u32>, bytes: &[u8]) -> FileResult<()> {
        let (descriptor, reached) = self.approach(file, position.unwrap_or(u32::MAX))?;
        let position = position.unwrap_or(reached);
        if bytes.len() > LAST_POSITION.saturating_sub(position) as usize {
            return Err(FileError::Full);
        }
        if V::HAS_FAT && self.file(file)?.is_fat {
            const ZEROS: [u8; 32] = [0; _];
            for at in (reached..position).step_by(ZEROS.len()) {
                let count = ZEROS.len().min((position - at) as usize);
                self.volumes.write_all(descriptor, &ZEROS[..count])?;
            }
            self.file(file)?.cursor = position;
        }
        self.go_to(file, descriptor, position)?;
        self.volumes.write_all(descriptor, bytes)
    }

    #[inline(never)]
    pub(super) fn flush_channel(&mut self, handle: u32) -> FileResult<()> {
        let channel = *self.channel(handle)?;
        match channel.output {
            Output::Kept => Ok(()),
            Output::Failed(error) => Err(error),
            Output::Pending => {
                let file = channel.file()?;
                let descriptor = self.descriptor(file, false)?;
                let synced = self.volumes.sync(descriptor);
                synced.map_err(|error| self.fail(file, error))?;
                self.settle(file, Ok(()));
                Ok(())
            }
        }
    }
}
