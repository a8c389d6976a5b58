//! The Stdlib's files, on RIOT's VFS. A handle is the VFS's descriptor.

use crate::shared::Flag;
use core::ffi::CStr;
use cty::{c_char, c_int};
use ocaml_riot_bindings::path::{Absolute, LONGEST_NAME};
use ocaml_riot_vm::{FileError, FileKind, FileResult, Files, OpenMode, SeekFrom};
use riot_sys as sys;
use riot_wrappers::mutex::Mutex;

const _: () = assert!(sys::VFS_NAME_MAX as usize >= LONGEST_NAME);

// `pkg/ocaml_vm/storage.c` defines and documents these.
unsafe extern "C" {
    safe fn ocaml_vm_data_directory() -> *const c_char;
    safe static ocaml_vm_slot: *mut sys::vfs_mount_t;
}

#[derive(Clone, Copy)]
enum State {
    /// The descriptor is free, or C's.
    Closed,
    Open,
    /// A write has failed. littlefs then drops all since the last flush, and would tell nobody.
    Failed(FileError),
}

static STATES: Mutex<[State; sys::VFS_MAX_OPEN_FILES as usize]> = Mutex::new([State::Closed; _]);

/// Closes what the program has left open, so that what it wrote is kept.
pub fn release() {
    (0..sys::VFS_MAX_OPEN_FILES).for_each(|handle| _ = crate::Riot.close(handle));
}

fn any_mounted() -> bool {
    let mut root = sys::vfs_DIR::default();
    // SAFETY: the first call starts from a zeroed directory, and opens it if it succeeds.
    unsafe { sys::vfs_iterate_mount_dirs(&mut root) && sys::vfs_closedir(&mut root) == 0 }
}

fn mount_slot() {
    /// The answer for flash that holds no littlefs. No other failure may cost the files.
    const UNFORMATTED: c_int = -(sys::ENODEV as c_int);
    let slot = ocaml_vm_slot;
    // SAFETY: the slot is static, and nothing is mounted.
    unsafe {
        if !slot.is_null() && sys::vfs_mount(slot) == UNFORMATTED && sys::vfs_format(slot) == 0 {
            sys::vfs_mount(slot);
        }
    }
}

/// Mounts the slot, unless the board has mounted something. False if there is no file system.
#[inline(never)]
fn mount() -> bool {
    static MOUNTED: Flag = Flag::new(false);
    if !MOUNTED.get() {
        if !any_mounted() {
            mount_slot();
        }
        MOUNTED.set(any_mounted());
    }
    MOUNTED.get()
}

/// Inlined, it shows each caller which `Files` it gets, so only the methods that are called are linked.
#[inline(always)]
pub fn mounted(board: &mut crate::Riot) -> Option<&mut dyn Files> {
    mount().then_some(board)
}

fn checked(status: impl Into<i64>) -> FileResult<u64> {
    let status = status.into();
    u64::try_from(status).map_err(|_| match -status as u32 {
        sys::ENOENT => FileError::NotFound,
        sys::EEXIST => FileError::Exists,
        sys::EACCES | sys::EPERM => FileError::Denied,
        sys::ENOTDIR => FileError::NotDirectory,
        sys::EISDIR => FileError::IsDirectory,
        sys::ENOTEMPTY => FileError::NotEmpty,
        sys::ENOSPC | sys::EFBIG => FileError::Full,
        sys::EROFS => FileError::ReadOnly,
        // A file system takes memory for each open file.
        sys::ENFILE | sys::EMFILE | sys::ENOMEM => FileError::TooManyOpen,
        sys::ENAMETOOLONG => FileError::NameTooLong,
        sys::EBUSY => FileError::Busy,
        sys::EXDEV => FileError::CrossDevice,
        sys::EBADF => FileError::BadHandle,
        sys::ESPIPE => FileError::NotSeekable,
        sys::EINVAL => FileError::Invalid,
        sys::ENOSYS | sys::ENOTSUP => FileError::Unsupported,
        _ => FileError::Io,
    })
}

fn descriptor(handle: u32) -> FileResult<c_int> {
    match STATES.lock().get(handle as usize) {
        None | Some(State::Closed) => Err(FileError::BadHandle),
        _ => Ok(handle as c_int),
    }
}

/// Does some output, unless earlier output has failed.
fn output(handle: u32, call: impl FnOnce(c_int) -> FileResult<()>) -> FileResult<()> {
    let descriptor = descriptor(handle)?;
    let state = &mut STATES.lock()[handle as usize];
    match *state {
        State::Failed(error) => Err(error),
        _ => call(descriptor).inspect_err(|&error| *state = State::Failed(error)),
    }
}

/// Calls the VFS with the absolute form of a path, which lives as long as the call.
fn at(path: &CStr, call: impl FnOnce(*const c_char) -> c_int) -> FileResult<u64> {
    let path = Absolute::new(crate::Riot.current_directory(), path)?;
    checked(call(path.as_c_str().as_ptr().cast()))
}

impl Files for crate::Riot {
    fn open(&mut self, path: &CStr, mode: OpenMode) -> FileResult<u32> {
        let flags = [
            (mode.write && !mode.read, sys::O_WRONLY),
            (mode.write && mode.read, sys::O_RDWR),
            (mode.append, sys::O_APPEND),
            (mode.create, sys::O_CREAT),
            (mode.truncate && mode.write, sys::O_TRUNC),
            (mode.exclusive && mode.create, sys::O_EXCL),
        ];
        let flags: u32 = flags.iter().map(|&(set, flag)| u32::from(set) * flag).sum();
        // SAFETY: the path is a C string.
        let handle = at(path, |path| unsafe {
            sys::vfs_open(path, flags as _, 0o666)
        })?;
        STATES.lock()[handle as usize] = State::Open;
        Ok(handle as u32)
    }

    fn close(&mut self, handle: u32) -> FileResult<()> {
        let descriptor = descriptor(handle)?;
        STATES.lock()[handle as usize] = State::Closed;
        // SAFETY: the descriptor is the program's.
        checked(unsafe { sys::vfs_close(descriptor) }).map(drop)
    }

    fn read(&mut self, handle: u32, buffer: &mut [u8]) -> FileResult<usize> {
        let (start, room) = (buffer.as_mut_ptr().cast(), buffer.len() as _);
        // SAFETY: the pointer and the length are those of a slice.
        checked(unsafe { sys::vfs_read(descriptor(handle)?, start, room) }).map(|it| it as usize)
    }

    fn write(&mut self, handle: u32, mut bytes: &[u8]) -> FileResult<()> {
        output(handle, |descriptor| {
            while !bytes.is_empty() {
                let (start, length) = (bytes.as_ptr().cast(), bytes.len() as _);
                // SAFETY: the pointer and the length are those of a slice.
                match checked(unsafe { sys::vfs_write(descriptor, start, length) })? {
                    // This is how FAT tells of a full disk.
                    0 => return Err(FileError::Full),
                    written => bytes = bytes.get(written as usize..).unwrap_or_default(),
                }
            }
            Ok(())
        })
    }

    fn flush(&mut self, handle: u32) -> FileResult<()> {
        output(handle, |descriptor| {
            // SAFETY: the descriptor is the program's.
            match checked(unsafe { sys::vfs_fsync(descriptor) }) {
                // The file system holds nothing back.
                Err(FileError::Invalid) => Ok(()),
                outcome => outcome.map(drop),
            }
        })
    }

    fn seek(&mut self, handle: u32, to: SeekFrom) -> FileResult<u64> {
        let (offset, whence) = match to {
            SeekFrom::Start(position) => (position, sys::SEEK_SET),
            SeekFrom::Current => (0, sys::SEEK_CUR),
            SeekFrom::End => (0, sys::SEEK_END),
        };
        let offset = i32::try_from(offset).map_err(|_| FileError::Invalid)?;
        // SAFETY: the descriptor is the program's.
        checked(unsafe { sys::vfs_lseek(descriptor(handle)?, offset as _, whence as _) })
    }

    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        let mut status = sys::stat::default();
        // SAFETY: the path is a C string.
        match at(path, |path| unsafe { sys::vfs_stat(path, &mut status) }) {
            // littlefs has no status for its root.
            Err(FileError::Invalid) => self.list(path, &mut |_| {}).map(|()| FileKind::Directory),
            Err(error) => Err(error),
            Ok(_) => Ok(match status.st_mode & sys::S_IFMT {
                sys::S_IFDIR => FileKind::Directory,
                sys::S_IFREG => FileKind::Regular,
                _ => FileKind::Other,
            }),
        }
    }

    // littlefs would remove either kind with either call.
    fn remove(&mut self, path: &CStr) -> FileResult<()> {
        if self.kind(path)? == FileKind::Directory {
            return Err(FileError::IsDirectory);
        }
        // SAFETY: the path is a C string.
        at(path, |path| unsafe { sys::vfs_unlink(path) }).map(drop)
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        if self.kind(path)? != FileKind::Directory {
            return Err(FileError::NotDirectory);
        }
        // SAFETY: the path is a C string.
        at(path, |path| unsafe { sys::vfs_rmdir(path) }).map(drop)
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        let to = Absolute::new(self.current_directory(), to)?;
        // SAFETY: the paths are C strings.
        at(from, |from| unsafe {
            sys::vfs_rename(from, to.as_c_str().as_ptr().cast())
        })
        .map(drop)
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the path is a C string.
        at(path, |path| unsafe { sys::vfs_mkdir(path, 0o777) }).map(drop)
    }

    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let (mut directory, mut entry) = (sys::vfs_DIR::default(), sys::vfs_dirent_t::default());
        // SAFETY: the directory stays in place from its opening to its closing, and a name ends
        // with a zero.
        unsafe {
            at(path, |path| sys::vfs_opendir(&mut directory, path))?;
            let outcome = loop {
                match checked(sys::vfs_readdir(&mut directory, &mut entry)) {
                    Ok(1..) => each(cstr_core::CStr::from_ptr(entry.d_name.as_ptr()).to_bytes()),
                    end => break end.map(drop),
                }
            };
            sys::vfs_closedir(&mut directory);
            outcome
        }
    }

    fn current_directory(&self) -> &str {
        // SAFETY: it is a literal in ASCII.
        unsafe {
            str::from_utf8_unchecked(
                cstr_core::CStr::from_ptr(ocaml_vm_data_directory()).to_bytes(),
            )
        }
    }
}
