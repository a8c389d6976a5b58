//! What a channel is, and how its bytes reach the board.
//!
//! `stdout` and `stderr` are their descriptors, as ints. Any other channel is a custom block, and
//! only an input channel has a buffer.
//!
//! Bytes go straight to the standard streams until a program opens a file, or closes or unbuffers
//! a channel. That installs [`route`], which other programs therefore never link.

use crate::{FileError, FileResult, Files, Part, Result, Stream, System, Value, Vm};

/// The fields of a channel's block, after its kind.
pub(super) mod field {
    pub const DESCRIPTOR: u32 = 1;
    pub const FLAGS: u32 = 2;
    /// A string. Its bytes from `NEXT` to `END` are unread.
    pub const BUFFER: u32 = 3;
    pub const NEXT: u32 = 4;
    pub const END: u32 = 5;
    /// What `BUFFER` is, but while it has grown to hold a marshalled value.
    pub const OWN_BUFFER: u32 = 6;
    /// 0, or the record of [another reader](crate::prims::shared_input) of the same stream.
    pub const OTHER_READER: u32 = 7;
}

pub(super) const CLOSED: u8 = 1;
pub(super) const UNBUFFERED: u8 = 2;

pub(super) const STANDARD_INPUT: i32 = 0;

/// A file's descriptor is its handle plus this.
pub(super) const FIRST_FILE: i32 = 3;

/// What a `Sys_error` takes at most, besides a path.
pub(super) const EXCEPTION_WORDS: u32 = 16;

pub(super) enum Transfer<'a> {
    Write(&'a [u8]),
    Flush,
    Read(&'a mut [u8]),
}

/// Gives the number of bytes read.
type Route<B> = fn(&mut Vm<B>, Value, Transfer) -> Result<u32>;

pub(crate) struct Streams<B> {
    route: Option<Route<B>>,
    pub(super) take_held: Option<super::shared_input::TakeHeld<B>>,
    /// The flags of `stderr` and `stdout`.
    flags: [u8; 2],
}

impl<B> Streams<B> {
    pub const DIRECT: Self = Self {
        route: None,
        take_held: None,
        flags: [0; 2],
    };
}

impl<B: System> Vm<B> {
    #[inline(always)]
    pub(super) fn transfer(&mut self, channel: Value, transfer: Transfer) -> Result<u32> {
        match self.streams.route.filter(|_| Part::Routes.is_linked()) {
            Some(route) => route(self, channel, transfer),
            None => Ok(standard(&mut self.board, channel, transfer)),
        }
    }

    #[inline(never)]
    pub(super) fn write(&mut self, channel: Value, bytes: &[u8]) -> Result<()> {
        self.transfer(channel, Transfer::Write(bytes)).map(drop)
    }

    pub(super) fn install_route(&mut self) {
        Part::Routes.require();
        self.streams.route = Some(route);
    }

    pub(super) fn has_flag(&self, channel: Value, flag: u8) -> bool {
        self.flags(channel) & flag != 0
    }

    fn flags(&self, channel: Value) -> u8 {
        if channel.is_int() {
            self.streams.flags[channel.as_int() as usize % 2]
        } else {
            self.int(channel, field::FLAGS) as u8
        }
    }

    pub(super) fn set_flag(&mut self, channel: Value, flag: u8, is_set: bool) {
        self.install_route();
        let flags = self.flags(channel) & !flag | if is_set { flag } else { 0 };
        if channel.is_int() {
            self.streams.flags[channel.as_int() as usize % 2] = flags;
        } else {
            self.set_int(channel, field::FLAGS, flags.into());
        }
    }

    /// The handle of a channel's file, or `None` for a standard stream.
    pub(super) fn handle(&self, channel: Value) -> FileResult<Option<u32>> {
        if self.has_flag(channel, CLOSED) {
            return Err(FileError::BadHandle);
        }
        let descriptor = if channel.is_int() {
            channel.as_int()
        } else {
            self.int(channel, field::DESCRIPTOR)
        };
        Ok((descriptor - FIRST_FILE).try_into().ok())
    }

    pub(super) fn file_system(&mut self) -> FileResult<&mut dyn Files> {
        self.board.files().ok_or(FileError::Unsupported)
    }

    /// Runs `operation` and raises its error, about `path` if there is one. Room for the exception
    /// comes first, so that an operation that failed halfway is not run again after a collection.
    #[inline(always)]
    pub(super) fn attempt<T>(
        &mut self,
        path: Option<Value>,
        operation: impl FnOnce(&mut Self) -> FileResult<T>,
    ) -> Result<T> {
        let path_words = path.map_or(0, |path| self.size(path));
        self.reserve(EXCEPTION_WORDS + path_words)?;
        operation(self).map_err(|error| self.raise_file_error(path, error))
    }
}

impl crate::Runtime {
    #[cold]
    fn raise_file_error(&mut self, path: Option<Value>, error: FileError) -> crate::Stop {
        let memory = self.memory;
        match path {
            Some(path) => self.raise_about(
                crate::Predefined::SysError,
                memory.bytes(path),
                error.message(),
            ),
            None => self.sys_error(error.message()),
        }
    }
}

#[inline(always)]
fn standard<B: System>(board: &mut B, channel: Value, transfer: Transfer) -> u32 {
    match transfer {
        Transfer::Write(bytes) if channel == Value::int(1) => board.write(Stream::Output, bytes),
        Transfer::Write(bytes) => board.write(Stream::Error, bytes),
        Transfer::Flush => board.flush(),
        Transfer::Read(buffer) => return board.read(buffer) as u32,
    }
    0
}

fn route<B: System>(vm: &mut Vm<B>, channel: Value, transfer: Transfer) -> Result<u32> {
    let is_flush = matches!(transfer, Transfer::Flush);
    if matches!(transfer, Transfer::Flush | Transfer::Write([])) && vm.has_flag(channel, CLOSED) {
        return Ok(0);
    }
    vm.attempt(None, |vm| {
        let handle = vm.handle(channel)?;
        let count = deliver(vm, channel, handle, transfer)?;
        if !is_flush && vm.has_flag(channel, UNBUFFERED) {
            deliver(vm, channel, handle, Transfer::Flush)?;
        }
        Ok(count)
    })
}

fn deliver<B: System>(
    vm: &mut Vm<B>,
    channel: Value,
    handle: Option<u32>,
    transfer: Transfer,
) -> FileResult<u32> {
    let Some(handle) = handle else {
        return Ok(standard(&mut vm.board, channel, transfer));
    };
    let files = vm.file_system()?;
    match transfer {
        Transfer::Write(bytes) => files.write(handle, bytes).map(|()| 0),
        Transfer::Flush => files.flush(handle).map(|()| 0),
        Transfer::Read(buffer) => files.read(handle, buffer).map(|count| count as u32),
    }
}
