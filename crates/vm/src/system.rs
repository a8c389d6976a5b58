//! What the Stdlib needs from a board.

use core::ffi::CStr;

/// A standard output stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// The standard streams, the clock and entropy. Only the methods that a program reaches are linked.
pub trait System {
    /// Whether the method `observer` may give one.
    const HAS_OBSERVER: bool = false;

    /// Writes all of `bytes`. The VM buffers nothing; a board that does shows the bytes at the
    /// latest when the program flushes, sleeps, reads or ends.
    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// Shows what [`Self::write`] has held back.
    fn flush(&mut self) {}

    /// Waits for input and gives the number of bytes read, which is 0 only at its end.
    fn read(&mut self, buffer: &mut [u8]) -> usize;

    /// The program has called `set_binary_mode_in stdin`. Input starts in text mode.
    fn set_binary_input(&mut self, _binary: bool) {}

    /// Microseconds since the start.
    fn uptime_us(&mut self) -> u64;

    /// 32 bits that differ between devices and between runs.
    fn entropy(&mut self) -> u32;

    /// A counter of microseconds to time collections with, if the board has one running.
    fn stopwatch(&mut self) -> Option<extern "C" fn() -> u32> {
        None
    }

    /// The most bytes of the C stack that have been in use, and its size, if the board can tell.
    fn c_stack(&mut self) -> Option<[u32; 2]> {
        None
    }

    /// Who, on another thread, wants reports on the program's memory.
    #[cfg(feature = "monitor")]
    fn observer(&mut self) -> Option<&'static crate::monitor::Observer> {
        None
    }

    /// The file system, if the board has one. Only programs that use files call this.
    fn files(&mut self) -> Option<&mut dyn Files> {
        None
    }
}

/// The files behind `open_in`, `open_out` and `Sys`.
///
/// The VM buffers no output and closes nothing on its own account: the board closes the files
/// that are still open when the program ends. A handle is not used after it was closed.
pub trait Files {
    /// Gives a handle below 2^29.
    fn open(&mut self, path: &CStr, mode: OpenMode) -> FileResult<u32>;

    /// Gives up the handle, even if that fails.
    fn close(&mut self, handle: u32) -> FileResult<()>;

    /// Gives the number of bytes read, which is 0 only at the end of the file.
    fn read(&mut self, handle: u32, buffer: &mut [u8]) -> FileResult<usize>;

    /// Writes all of `bytes`.
    fn write(&mut self, handle: u32, bytes: &[u8]) -> FileResult<()>;

    /// Makes what was written visible to readers, and lets it survive a reset.
    fn flush(&mut self, handle: u32) -> FileResult<()>;

    /// Gives the new position.
    fn seek(&mut self, handle: u32, to: SeekFrom) -> FileResult<u64>;

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind>;

    fn remove(&mut self, path: &CStr) -> FileResult<()>;

    /// Replaces `to` if it exists.
    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()>;

    fn make_directory(&mut self, path: &CStr) -> FileResult<()>;

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()>;

    /// Calls `each` with every name in a directory. It may include `.` and `..`.
    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()>;

    /// Where relative paths start. It never changes.
    fn current_directory(&self) -> &str;
}

/// How to open a file, with the meaning of POSIX's flags. `append` implies `write`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenMode {
    pub read: bool,
    pub write: bool,
    pub append: bool,
    pub create: bool,
    pub truncate: bool,
    /// With `create`: fail if the file exists.
    pub exclusive: bool,
}

/// A position in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeekFrom {
    Start(u64),
    Current,
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Regular,
    Directory,
    Other,
}

pub type FileResult<T> = Result<T, FileError>;

/// Why an operation on a file failed. It reaches the program as `Sys_error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileError {
    NotFound,
    Exists,
    Denied,
    NotDirectory,
    IsDirectory,
    NotEmpty,
    Full,
    ReadOnly,
    TooManyOpen,
    NameTooLong,
    Busy,
    CrossDevice,
    BadHandle,
    NotSeekable,
    Invalid,
    Unsupported,
    /// FAT would take the name for one that exists.
    OtherSpelling,
    /// The flash that is set aside for files holds some, and they cannot be mounted.
    Unmountable,
    /// Any other failure.
    Io,
}

impl FileError {
    /// What `strerror` says on Linux, which is what programs expect to see. None is longer than
    /// 43 bytes, for which `Vm::attempt` keeps room.
    pub fn message(self) -> &'static str {
        match self {
            Self::NotFound => "No such file or directory",
            Self::Exists => "File exists",
            Self::Denied => "Permission denied",
            Self::NotDirectory => "Not a directory",
            Self::IsDirectory => "Is a directory",
            Self::NotEmpty => "Directory not empty",
            Self::Full => "No space left on device",
            Self::ReadOnly => "Read-only file system",
            Self::TooManyOpen => "Too many open files",
            Self::NameTooLong => "File name too long",
            Self::Busy => "Device or resource busy",
            Self::CrossDevice => "Invalid cross-device link",
            Self::BadHandle => "Bad file descriptor",
            Self::NotSeekable => "Illegal seek",
            Self::Invalid => "Invalid argument",
            Self::Unsupported => "Function not implemented",
            Self::OtherSpelling => "File exists under another spelling",
            Self::Unmountable => "Files are damaged, or SLOT_AUX_LEN changed",
            Self::Io => "Input/output error",
        }
    }
}
