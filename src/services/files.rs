//! RIOT's VFS, for the rules in `ocaml_riot_bindings::files`.

use crate::Riot;
use core::{ffi::CStr, ops::Range, ptr::NonNull};
use cty::{c_char, c_int, c_uint, c_void};
use ocaml_riot_bindings::files::{Access, FileSystem, Mount, Volumes, slot};
use ocaml_riot_vm::{FileError, FileKind, FileResult, Files};
use riot_sys as sys;

// `pkg/ocaml_vm/storage.c` defines and documents these.
unsafe extern "C" {
    safe fn ocaml_vm_data_directory() -> *const c_char;
    fn ocaml_vm_mount_of(path: *const c_char, root: &mut c_uint, is_fat: &mut bool) -> c_int;
    safe fn ocaml_vm_reload_volumes();
    safe fn ocaml_vm_slot_pages(first: &mut u32, end: &mut u32);
    safe fn ocaml_vm_slot_mount() -> c_int;
    safe fn ocaml_vm_slot_format() -> c_int;
    fn ocaml_vm_flash_read(page: u32, bytes: *mut u8, count: usize);
    fn ocaml_vm_flash_erase(page: u32);
}

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// Three descriptors are the standard streams', and the rules can tell 23 files apart.
const OPEN_FILES: usize = match sys::VFS_MAX_OPEN_FILES as usize - 3 {
    count @ ..23 => count,
    _ => 23,
};

/// Inlined, it shows each caller which `Files` it gets, so only the methods that are called are linked.
#[inline(always)]
fn file_system(_: &mut Riot) -> &mut FileSystem<Vfs, OPEN_FILES> {
    static mut FILES: FileSystem<Vfs, OPEN_FILES> = FileSystem::new(Vfs { slot: None });
    // SAFETY: only the program's thread comes here, and it lends its board for as long.
    unsafe { (&raw mut FILES).as_mut().unwrap_unchecked() }
}

#[inline(always)]
pub fn mounted(board: &mut Riot) -> Option<&mut dyn Files> {
    Some(file_system(board))
}

pub fn release() {
    file_system(&mut Riot).close_all();
}

#[inline(never)]
fn checked(status: isize) -> FileResult<usize> {
    usize::try_from(status).map_err(|_| match status.wrapping_neg() as u32 {
        sys::ENOENT => FileError::NotFound,
        sys::EEXIST => FileError::Exists,
        sys::EACCES | sys::EPERM => FileError::Denied,
        sys::ENOTDIR => FileError::NotDirectory,
        sys::EISDIR => FileError::IsDirectory,
        sys::ENOTEMPTY => FileError::NotEmpty,
        sys::ENOSPC | sys::EFBIG => {
            // `Volumes` says why.
            ocaml_vm_reload_volumes();
            FileError::Full
        }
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

fn done(status: c_int) -> FileResult<()> {
    checked(status as isize).map(drop)
}

/// The auxiliary slot, in a firmware that has `riot_has = "slot"`.
struct Slot;

impl slot::Flash for Slot {
    fn slot(&self) -> Range<u32> {
        let mut pages = 0..0;
        ocaml_vm_slot_pages(&mut pages.start, &mut pages.end);
        pages
    }

    fn head(&self, page: u32) -> slot::Head {
        let mut head = [0; _];
        // SAFETY: the page comes before the slot's end, and no chip has pages under 128 bytes.
        unsafe { ocaml_vm_flash_read(page, head.as_mut_ptr(), head.len()) };
        head
    }

    fn erase(&mut self, page: u32) {
        // SAFETY: the page starts a volume, so it is not the firmware's.
        unsafe { ocaml_vm_flash_erase(page) }
    }

    fn mount(&mut self) -> FileResult<()> {
        done(ocaml_vm_slot_mount())
    }

    fn format(&mut self) -> FileResult<()> {
        done(ocaml_vm_slot_format())
    }
}

/// Programs take a file that cannot be opened for one that was never written, so the user is told too.
#[inline(never)]
fn mount_slot() -> FileResult<()> {
    let outcome = slot::mount(&mut Slot, cfg!(riot_has = "vfs_auto_format"));
    if outcome == Err(FileError::Unmountable) {
        crate::system::print(
            b"ocaml: cannot mount the files: restore SLOT_AUX_LEN, or erase them with USEMODULE += vfs_auto_format\n",
        );
    }
    outcome
}

/// A C string on C's heap.
struct Kept(NonNull<c_char>);

impl AsRef<CStr> for Kept {
    #[inline(never)]
    fn as_ref(&self) -> &CStr {
        // SAFETY: `keep` copied a C string there.
        unsafe { CStr::from_ptr(self.0.as_ptr().cast()) }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        // SAFETY: it came from `malloc`.
        unsafe { free(self.0.as_ptr().cast()) }
    }
}

struct Vfs {
    /// What came of mounting the slot, which is tried if the board has mounted nothing.
    slot: Option<FileResult<()>>,
}

fn c(path: &CStr) -> *const c_char {
    path.as_ptr().cast()
}

impl Volumes for Vfs {
    type Kept = Kept;

    const HAS_FAT: bool = cfg!(riot_has = "fatfs_vfs");

    #[inline(never)]
    fn keep(path: &CStr) -> Option<Kept> {
        let bytes = path.to_bytes_with_nul();
        let copy = NonNull::new(malloc(bytes.len()).cast::<u8>())?;
        // SAFETY: the block is new, and has that length.
        unsafe { copy.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        Some(Kept(copy.cast()))
    }

    fn home(&self) -> &str {
        // SAFETY: it is a literal in ASCII.
        unsafe {
            str::from_utf8_unchecked(CStr::from_ptr(ocaml_vm_data_directory().cast()).to_bytes())
        }
    }

    fn mount_of(&mut self, path: &CStr) -> FileResult<Mount> {
        let (mut root, mut is_fat) = (0, false);
        // SAFETY: the path is a C string.
        let mut find =
            || checked(unsafe { ocaml_vm_mount_of(c(path), &mut root, &mut is_fat) } as _);
        let mut number = find();
        if cfg!(riot_has = "slot") && number == Err(FileError::Unsupported) {
            (*self.slot.get_or_insert_with(mount_slot))?;
            number = find();
        }
        Ok(Mount {
            number: number? as u8 % 32,
            root: root as usize,
            is_fat,
        })
    }

    #[inline(never)]
    fn kind(&mut self, path: &CStr) -> FileResult<FileKind> {
        let mut status = sys::stat::default();
        // SAFETY: the path is a C string.
        let outcome = unsafe { sys::vfs_stat(c(path), &mut status) };
        // devfs has no status to give.
        if outcome != -(sys::EPERM as c_int) {
            done(outcome)?;
        }
        Ok(match status.st_mode & sys::S_IFMT {
            sys::S_IFDIR => FileKind::Directory,
            sys::S_IFREG => FileKind::Regular,
            _ => FileKind::Other,
        })
    }

    #[inline(never)]
    fn list(&mut self, path: &CStr, each: &mut dyn FnMut(&[u8])) -> FileResult<()> {
        let (mut directory, mut entry) = (sys::vfs_DIR::default(), sys::vfs_dirent_t::default());
        // SAFETY: the directory stays in place from its opening to its closing, and each name
        // is given a last zero, which `native` leaves out of a long one.
        unsafe {
            done(sys::vfs_opendir(&mut directory, c(path)))?;
            let outcome = loop {
                match sys::vfs_readdir(&mut directory, &mut entry) {
                    1.. => {
                        entry.d_name[sys::VFS_NAME_MAX as usize] = 0;
                        each(CStr::from_ptr(entry.d_name.as_ptr().cast()).to_bytes());
                    }
                    end => break done(end),
                }
            };
            sys::vfs_closedir(&mut directory);
            outcome
        }
    }

    fn unlink(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the path is a C string.
        done(unsafe { sys::vfs_unlink(c(path)) })
    }

    fn rename(&mut self, from: &CStr, to: &CStr) -> FileResult<()> {
        // SAFETY: the paths are C strings.
        done(unsafe { sys::vfs_rename(c(from), c(to)) })
    }

    fn make_directory(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the path is a C string.
        done(unsafe { sys::vfs_mkdir(c(path), 0o777) })
    }

    fn remove_directory(&mut self, path: &CStr) -> FileResult<()> {
        // SAFETY: the path is a C string.
        done(unsafe { sys::vfs_rmdir(c(path)) })
    }

    fn open(&mut self, path: &CStr, access: Access) -> FileResult<u8> {
        let flags = match access {
            Access::Read => sys::O_RDONLY,
            Access::Update => sys::O_RDWR,
            Access::Replace => sys::O_RDWR | sys::O_CREAT | sys::O_TRUNC,
        };
        // littlefs says this if it has no room for a new file, and RIOT passes it on.
        const LFS_ERR_NAMETOOLONG: c_int = -36;
        // SAFETY: the path is a C string.
        let status = match unsafe { sys::vfs_open(c(path), flags as _, 0o666) } {
            LFS_ERR_NAMETOOLONG => -(sys::ENOSPC as c_int),
            status => status,
        };
        checked(status as _).map(|it| it as u8)
    }

    fn close(&mut self, descriptor: u8) -> FileResult<()> {
        // SAFETY: the VFS checks descriptors.
        done(unsafe { sys::vfs_close(descriptor.into()) })
    }

    fn read(&mut self, descriptor: u8, buffer: &mut [u8]) -> FileResult<usize> {
        let (start, room) = (buffer.as_mut_ptr().cast(), buffer.len() as _);
        // SAFETY: the pointer and the length are those of a slice.
        checked(unsafe { sys::vfs_read(descriptor.into(), start, room) } as _)
    }

    fn write(&mut self, descriptor: u8, bytes: &[u8]) -> FileResult<usize> {
        let (start, length) = (bytes.as_ptr().cast(), bytes.len() as _);
        // SAFETY: the pointer and the length are those of a slice.
        checked(unsafe { sys::vfs_write(descriptor.into(), start, length) } as _)
    }

    fn sync(&mut self, descriptor: u8) -> FileResult<()> {
        // SAFETY: the VFS checks descriptors.
        match done(unsafe { sys::vfs_fsync(descriptor.into()) }) {
            // The file system holds nothing back.
            Err(FileError::Invalid) => Ok(()),
            outcome => outcome,
        }
    }

    fn seek(&mut self, descriptor: u8, position: u32) -> FileResult<()> {
        // SAFETY: the VFS checks descriptors.
        done(unsafe { sys::vfs_lseek(descriptor.into(), position as _, sys::SEEK_SET as _) } as _)
    }

    fn seek_end(&mut self, descriptor: u8) -> FileResult<u32> {
        // SAFETY: the VFS checks descriptors.
        let end = unsafe { sys::vfs_lseek(descriptor.into(), 0, sys::SEEK_END as _) };
        checked(end as _).map(|end| end as u32)
    }
}
